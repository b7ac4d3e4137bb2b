"""The entries of a translation memory, and looking a line up in them."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extract

from fairseq_ext.text.languages import Language
from fairseq_ext.translation.memory.adapting import adapt
from fairseq_ext.translation.memory.corrections import companion
from fairseq_ext.translation.memory.index import SameLetters, SimilarLines
from fairseq_ext.translation.pairs import read_pairs
from fairseq_ext.translation.review import NearMatch

LEAST_SIMILARITY, MOST_MATCHES = 0.7, 3
_MOST_TRIED = 8  # entries with a line's letters; a memory may hold thousands of "Page N"
_MOST_UNINDEXED = 2000  # Up to this many entries are simply all compared with a line.
_LONGEST_COMPARED = 2000  # characters; edit distance takes quadratic time
_LINE_BREAK = re.compile(r"\s*[\r\n]\s*")


class Memory:
    """Stored translations from one language into another. Of two for one line, the later wins."""

    def __init__(
        self, sources: list[str], targets: list[str], source: Language, target: Language
    ) -> None:
        self._sources, self._targets = sources, targets
        self._source, self._target = source, target
        self._latest = dict(zip(sources, count()))
        self._same_letters = SameLetters(*self._current(), source)
        #: The entries that `_similar` doesn't know.
        self._unindexed = dict(self._latest) if len(self._latest) <= _MOST_UNINDEXED else {}
        self._indexed = not self._unindexed and bool(sources)

    @classmethod
    def load(
        cls,
        paths: Iterable[str | os.PathLike[str]],
        source: Language,
        target: Language,
        encoding: str = "utf-8",
    ) -> Self:
        """Read parallel text in any form, each file followed by the corrections beside it."""
        sources, targets = [], []
        for path in map(Path, paths):
            corrections = companion(path, source, target)
            for file in (path, corrections) if corrections.is_file() else (path,):
                more_sources, more_targets = read_pairs(file, source, target, encoding)
                sources += more_sources
                targets += more_targets
        return cls(sources, targets, source, target)

    def __len__(self) -> int:
        return len(self._latest)

    def add(self, source: str, target: str) -> None:
        """Remember a translation until the program ends. `Corrections` keeps it for longer."""
        source, number = source.strip(), len(self._sources)
        self._sources.append(source)
        self._targets.append(target.strip())
        self._latest[source] = self._unindexed[source] = number
        self._same_letters.add(source, number)

    def find(self, line: str) -> str | None:
        """Give the stored translation of a line, with the line's own numbers, placeholders and
        indentation. Spacing and invisible characters may differ; case and punctuation may not."""
        text = line.strip()
        if not text or (found := self._find(text)) is None:
            return None
        if "\n" not in text:
            found = _LINE_BREAK.sub(self._target.sentence_separator, found)
        start = len(line) - len(line.lstrip())
        return line[:start] + found + line[start + len(text) :]

    def _find(self, text: str) -> str | None:
        exact = self._latest.get(text, -1)
        newer = [
            number
            for number in reversed(self._same_letters.find(text, _MOST_TRIED))
            if number > exact and self._sources[number].count("\t") == text.count("\t")
        ]
        if newer:
            normal = self._source.normalize(text)
            for number in newer:
                if self._source.normalize(self._sources[number]) == normal:
                    return self._targets[number]
        if exact >= 0:
            return self._targets[exact]
        for number in newer:
            entry = self._sources[number], self._targets[number]
            if self._latest[entry[0]] == number and (
                adapted := adapt(text, entry, self._source, self._target)
            ):
                return adapted
        return None

    def near(self, lines: Sequence[str]) -> list[list[NearMatch]]:
        """For each line, list the entries most like it, the best first.

        Similarity is one minus the edit distance in characters, over the longer length.
        """
        texts = [line.strip() if len(line) <= _LONGEST_COMPARED else "" for line in lines]
        neighbours = self._similar.find(texts) if self._indexed else ([] for _ in texts)
        unindexed = list(self._unindexed)
        return [
            self._best(text, [*map(self._sources.__getitem__, numbers), *unindexed]) if text else []
            for text, numbers in zip(texts, neighbours, strict=True)
        ]

    def _best(self, text: str, candidates: list[str]) -> list[NearMatch]:
        scored = extract(
            text,
            candidates,
            scorer=Levenshtein.normalized_similarity,
            score_cutoff=LEAST_SIMILARITY - 1e-6,
            limit=None,
        )
        ranked = sorted({(score, self._latest[source]) for source, score, _ in scored})
        return [
            NearMatch(source=self._sources[n], target=self._targets[n], similarity=round(score, 3))
            for score, n in ranked[: -MOST_MATCHES - 1 : -1]
        ]

    @cached_property
    def _similar(self) -> SimilarLines:
        """Built on first use, since plain translation never asks for near matches."""
        return SimilarLines(*self._current(), self._source)

    def _current(self) -> tuple[list[str], NDArray[np.uint64]]:
        """List the distinct sources, and the number of the latest entry for each."""
        return list(self._latest), np.fromiter(self._latest.values(), np.uint64, len(self._latest))
