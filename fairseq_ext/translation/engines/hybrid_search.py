"""The `hybrid` engine: phrase-based search with a context network, on the CPU."""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from fairseq_ext.hardware import default_cores
from fairseq_ext.hybrid.decoder import WEIGHTS
from fairseq_ext.hybrid.system import Hybrid
from fairseq_ext.text.codec import FIRST_TOKEN
from fairseq_ext.text.sentences import has_words
from fairseq_ext.translation.engines.base import Engine, Found, Pieces, Search
from fairseq_ext.translation.engines.codec_tokenizer import CodecTokenizer

_IN_CONTEXT = list(WEIGHTS).index("target in context")
_FEWEST_PATHS = 4
# A source word's probability is shared among all the pieces of its translation, so even a sure one
# looks doubtful. A confidence is therefore the square root of their mean.
_MILDNESS = 0.5
# Phrases serve for so many pieces even if the corpus's sentences were shorter.
_LONGEST_SOURCE = 50


def open_engine(
    folder: Path, direction: tuple[str, str], device: str | None, exact: bool
) -> Engine:
    return HybridEngine(folder)


class _Tokenizer(CodecTokenizer):
    def __init__(self, system: Hybrid) -> None:
        super().__init__(system.codec)
        self._phrasebook = system.phrasebook
        self.longest_source = max(self.longest_source, _LONGEST_SOURCE)

    def can_translate(self, word: str) -> bool:
        """A name or a rare word is copied only if no dictionary has it."""
        return super().can_translate(word) or self._phrasebook.lists(self._source.encode(word))


class HybridEngine(Engine):
    """Searches with a hybrid. Its weights set the length, so it ignores the length penalty."""

    def __init__(self, folder: Path) -> None:
        self._system = system = Hybrid.load(folder)
        self.tokenizer = _Tokenizer(system)
        self._pieces = np.array([""] * FIRST_TOKEN + list(system.codec.target.vocabulary), object)

    def search(self, sources: list[Pieces], search: Search) -> list[list[Found]]:
        _ = self._system.fluency  # built here once, or each thread would build its own
        with ThreadPoolExecutor(default_cores()) as threads:
            return list(threads.map(lambda source: self._search(source, search), sources))

    def _search(self, source: Pieces, search: Search) -> list[Found]:
        lattice = self._system.search(source, *self._system.reader.vectors([source]))
        paths = lattice.best_paths(max(search.beam, _FEWEST_PATHS))
        scores = lattice.features(paths)[:, _IN_CONTEXT].tolist()
        found = []
        for path, words, score in zip(paths, lattice.translations(paths), scores, strict=True):
            pieces = self._pieces[words].tolist()
            links = lattice.links(path) if search.attention else ()
            # Dropping every word is cheap if there is only one, but it is never a translation.
            has_text = has_words("".join(pieces))
            found.append(
                Found(pieces, min(score, 0) * _MILDNESS if has_text else -math.inf, list(links))
            )
        return sorted(found, key=lambda one: one.log_probability == -math.inf)
