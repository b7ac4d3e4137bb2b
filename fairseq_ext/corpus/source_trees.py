"""The trees of a data folder: one for each source sentence that `prepare` kept."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairseq_ext.corpus.given_trees import GivenTrees
from fairseq_ext.errors import InputError
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.trees import Links, TreeSource, fit_tree, links_file, parse_pieces


@dataclass(frozen=True)
class SourceTrees:
    """The user's trees if there are any, else the parser's. The parser is kept for new text."""

    rules: Rules
    parser: TreeSource | None
    given: GivenTrees | None

    def write(
        self,
        folder: Path,
        split: str,
        sentences: list[list[str]],
        places: Iterable[tuple[str, int]],
    ) -> None:
        """Write one split's trees, given each sentence's pieces, and its file and line."""
        if self.given:
            pairs = zip(sentences, places, strict=True)
            links = [self._look_up(self.given, pieces, *place) for pieces, place in pairs]
        elif self.parser:
            links = parse_pieces(self.parser, sentences, self.rules)
        np.save(links_file(folder, split), np.concatenate(links))

    def _look_up(self, given: GivenTrees, pieces: list[str], name: str, line: int) -> Links:
        try:
            tree = given.find(self.rules.join(" ".join(pieces)))
        except LookupError as error:
            raise InputError(f"{name}:{line}: {error}") from None
        return fit_tree(tree, pieces, self.rules)
