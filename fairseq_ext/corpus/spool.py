"""Holds a corpus of any size: its text in temporary files, and a few numbers a pair in memory.

Pairs are numbered in the order of reading, across all splits.
"""

import os
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from tqdm import tqdm

from fairseq_ext.corpus.indexed import IndexedText, Numbers
from fairseq_ext.corpus.lexicon import Bags
from fairseq_ext.corpus.opening import Corpora
from fairseq_ext.corpus.repairing import BLOCK_LINES
from fairseq_ext.corpus.segmenting import Chunk, Segmented, SegmentedSide, segment
from fairseq_ext.corpus.settings import Settings
from fairseq_ext.formats.corpora.base import Entry, Part

_CHUNK_CHARACTERS = 2_000_000
_TYPES_AT_ONCE = 50_000
_MEASURES = np.dtype([("key", "i8"), ("characters", "i4"), ("words", "i4"), ("stems", "i4")])


class Spool[Block]:
    """Blocks of consecutive sentences, in a file that has no name and so is ours alone."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets, self._starts = [0], [0]

    def append(self, block: Block, sentences: int) -> None:
        pickle.dump(block, self._file, pickle.HIGHEST_PROTOCOL)
        self._file.flush()
        self._offsets.append(self._file.tell())
        self._starts.append(self._starts[-1] + sentences)

    def read(self, numbers: Numbers) -> Iterator[tuple[Block, Numbers]]:
        """Yield each block that has some of these sorted numbers, with their places in it."""
        for index, (start, end) in enumerate(pairwise(np.searchsorted(numbers, self._starts))):
            if start < end:
                offset, following = self._offsets[index : index + 2]
                block = pickle.loads(os.pread(self._file.fileno(), following - offset, offset))
                yield block, numbers[start:end] - self._starts[index]


class SpooledSide:
    """One language's sentences. Its methods take sorted sentence numbers."""

    def __init__(self, new_file: Callable[[], IO[bytes]]) -> None:
        self._lines: Spool[list[str]] = Spool(new_file())
        self._words: Spool[tuple[Numbers, Numbers]] = Spool(new_file())
        self._stems: Spool[Bags] = Spool(new_file())
        self._numbers: dict[str, int] = {}
        self._measures = bytearray()

    def append(self, side: SegmentedSide) -> None:
        size = len(side.lines)
        self._lines.append(side.lines, size)
        self._words.append((side.words.renumber(self._numbers), side.words.lengths), size)
        measures = np.zeros(size, _MEASURES)
        measures["key"], measures["words"] = side.keys, side.words.lengths
        measures["characters"] = list(map(len, side.lines))
        if side.stems is not None:
            self._stems.append(side.stems, size)
            measures["stems"] = np.diff(side.stems.indptr)
        self._measures += measures.tobytes()

    def __getitem__(self, measure: str) -> Numbers:
        """Each sentence's "key", or its length in "characters", "words" or "stems"."""
        return np.frombuffer(self._measures, _MEASURES)[measure]

    @cached_property
    def _types(self) -> list[str]:
        types, self._numbers = list(self._numbers), {}
        return types

    def lines(self, numbers: Numbers) -> Iterator[str]:
        for lines, places in self._lines.read(numbers):
            yield from map(lines.__getitem__, places.tolist())

    def words(self, numbers: Numbers) -> Iterator[IndexedText]:
        for (tokens, lengths), places in self._words.read(numbers):
            yield IndexedText(self._types, tokens, lengths).select(places)

    def stems(self, numbers: Numbers) -> Iterator[Bags]:
        return (bags[places] for bags, places in self._stems.read(numbers))

    def counts(self, numbers: Numbers) -> Counter[str]:
        """Count the words of these sentences."""
        counts = np.zeros(len(self._types), np.int64)
        for block in self.words(numbers):
            np.add.at(counts, block.tokens, 1)
        found = Counter[str]()
        for number in np.flatnonzero(counts):
            found[self._types[number]] = int(counts[number])
        return found

    def spellings(self, split: Callable[[str], list[str]]) -> IndexedText:
        """Cut each distinct word into pieces, for `IndexedText.subdivide`."""
        return IndexedText.concatenate(
            IndexedText.of(list(map(split, self._types[start : start + _TYPES_AT_ONCE])))
            for start in range(0, len(self._types) + 1, _TYPES_AT_ONCE)
        )


class SpooledCorpus:
    """All the pairs that were read, each with its place and its first fault."""

    def __init__(self, corpora: Corpora, new_file: Callable[[], IO[bytes]]) -> None:
        self.parts = [part for parts in corpora.values() for part in parts]
        self.sides = SpooledSide(new_file), SpooledSide(new_file)
        self.repairs: Counter[str] = Counter()
        #: The faults by number. 0 is none.
        self.reasons = {"": 0}
        self._part_counts = {split: len(parts) for split, parts in corpora.items()}
        self._sizes = np.zeros(len(self.parts), np.int64)
        self._lines, self._faults = bytearray(), bytearray()

    def append(self, block: Segmented) -> None:
        for side, segmented in zip(self.sides, block.sides, strict=True):
            side.append(segmented)
        self._sizes[block.corpus] += len(block.lines)
        self._lines += np.array(block.lines, np.uint32).tobytes()
        self._faults.extend(self.reasons.setdefault(f, len(self.reasons)) for f in block.faults)
        self.repairs += block.repairs

    @property
    def faults(self) -> Numbers:
        return np.frombuffer(self._faults, np.uint8)

    @cached_property
    def part_starts(self) -> Numbers:
        """The number of each part's first pair, and then the number of pairs."""
        return np.concatenate([[0], np.cumsum(self._sizes)])

    def splits(self) -> dict[str, Numbers]:
        """Return the numbers of the pairs that were given for each split."""
        bounds = self.part_starts[np.cumsum([0, *self._part_counts.values()])]
        ranges = (np.arange(start, end, dtype=np.int32) for start, end in pairwise(bounds))
        return dict(zip(self._part_counts, ranges, strict=True))

    def place(self, number: int) -> tuple[str, int]:
        """Return the file and the line that a pair came from."""
        part = self.parts[self.part_starts.searchsorted(number, "right") - 1]
        return part.name, int(np.frombuffer(self._lines, np.uint32, 1, 4 * number)[0])


@contextmanager
def spool_corpora(corpora: Corpora, settings: Settings, folder: Path) -> Iterator[SpooledCorpus]:
    """Read and segment all the corpora, into temporary files in `folder`."""
    with ExitStack() as files:
        corpus = SpooledCorpus(corpora, lambda: files.enter_context(TemporaryFile(dir=folder)))
        with tqdm(desc="reading", unit=" pairs", unit_scale=True, leave=False, disable=None) as bar:
            for block in segment(_chunks(corpus.parts), settings):
                corpus.append(block)
                bar.update(len(block.lines))
        yield corpus


def _chunks(parts: Iterable[Part]) -> Iterator[Chunk]:
    for index, part in enumerate(parts):
        entries: list[Entry] = []
        characters = 0
        for entry in part.entries():
            if len(entries) == BLOCK_LINES or characters > _CHUNK_CHARACTERS:
                yield Chunk(index, *zip(*entries, strict=True))
                entries, characters = [], 0
            entries.append(entry)
            characters += len(entry.source) + len(entry.target)
        if entries:
            yield Chunk(index, *zip(*entries, strict=True))
