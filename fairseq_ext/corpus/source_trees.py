"""The trees of a data folder: one for each source sentence that `prepare` kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairseq_ext.corpus.given_trees import GivenTrees
from fairseq_ext.errors import InputError
from fairseq_ext.formats.parallel import locate
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.trees import Links, TreeSource, fit_tree, links_file, parse_pieces


@dataclass(frozen=True)
class SourceTrees:
    """The user's trees if there are any, else the parser's. The parser is kept for new text."""

    rules: Rules
    parser: TreeSource | None
    given: GivenTrees | None
    corpora: Sequence[Path]
    encoding: str

    def write(self, folder: Path, splits: dict[str, list[list[str]]]) -> None:
        """`splits` has the pieces of each sentence."""
        for split, sentences in splits.items():
            if self.given:
                links = [self._look_up(self.given, pieces) for pieces in sentences]
            elif self.parser:
                links = parse_pieces(self.parser, sentences, self.rules)
            np.save(links_file(folder, split), np.concatenate(links))
        if self.parser:
            self.parser.save(folder)

    def _look_up(self, given: GivenTrees, pieces: list[str]) -> Links:
        line = self.rules.join(" ".join(pieces))
        try:
            tree = given.find(line)
        except LookupError as error:
            place = locate(line, self.corpora, self.rules, self.encoding)
            raise InputError(f"{place}: {error}") from None
        return fit_tree(tree, pieces, self.rules)
