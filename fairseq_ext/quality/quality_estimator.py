"""Scores raw translations against their sources, with any kind of estimator."""

import os
from collections.abc import Iterable
from itertools import accumulate, batched, compress
from pathlib import Path
from typing import Self, TypedDict

from fairseq_ext.errors import InputError, counted
from fairseq_ext.quality import estimators
from fairseq_ext.quality.estimators import Doubt, Judgement
from fairseq_ext.quality.words import Words, WordSplitter
from fairseq_ext.text.locating import locate
from fairseq_ext.text.sentences import Range

_PAIRS_AT_ONCE = 5000


class Marked(TypedDict):
    quality: float  # the predicted HTER
    check: list[Doubt]


class QualityEstimator:
    """Predicts HTER: the share of a translation that a post-editor would change."""

    def __init__(self, estimator: estimators.Estimator, source_lang: str, target_lang: str):
        self._estimator = estimator
        self._source, self._target = WordSplitter(source_lang), WordSplitter(target_lang)
        self.languages = self._source.language, self._target.language

    @classmethod
    def load(cls, path: str | os.PathLike[str], device: str | None = None) -> Self:
        """Open an estimator's folder on a torch `device`, by default a GPU if there is one."""
        found = estimators.describe(Path(path))
        return cls(estimators.load(Path(path), found, device), found.source_lang, found.target_lang)

    def predict(self, sources: Iterable[str], translations: Iterable[str]) -> list[float]:
        """Score each pair from 0 (nothing to change) to 1.

        A pair with one blank side scores 1, and one with two scores 0.
        """
        return self.predict_words(*self._split(sources, translations))

    @property
    def marks_words(self) -> bool:
        """Whether it can say which words to check. Only a cross-encoder can."""
        return isinstance(self._estimator, estimators.WordEstimator)

    def review(self, sources: Iterable[str], translations: Iterable[str]) -> list[Marked]:
        """Like `predict`, and list each translation's words that are likely to need editing."""
        lines = translations if isinstance(translations, str) else list(translations)
        sides = self._split(sources, lines)
        reviews = []
        for line, words, found in zip(lines, sides[1], self._judge(*sides), strict=True):
            edges = accumulate(map(len, words), initial=0)
            doubtful = compress(_trimmed(line, locate(edges, "".join(words), line)), found.doubts)
            marks = [Doubt(word=line[a:b], start=a, end=b) for a, b in doubtful if a < b]
            reviews.append(Marked(quality=found.hter, check=marks))
        return reviews

    def predict_words(self, sources: list[Words], translations: list[Words]) -> list[float]:
        return [found.hter for found in self._judge(sources, translations)]

    def _split(
        self, sources: Iterable[str], translations: Iterable[str]
    ) -> tuple[list[Words], list[Words]]:
        if isinstance(sources, str) or isinstance(translations, str):
            raise TypeError("give two lists of lines, not strings")
        return list(map(self._source, sources)), list(map(self._target, translations))

    def _judge(self, sources: list[Words], translations: list[Words]) -> list[Judgement]:
        if len(sources) != len(translations):
            given = counted(len(translations), "translation")
            raise InputError(f"{counted(len(sources), 'source')}, but {given}")
        pairs = list(zip(sources, translations, strict=True))
        judgements = [Judgement(float(any(pair)), [True] * len(pair[1])) for pair in pairs]
        whole = [number for number, pair in enumerate(pairs) if all(pair)]
        for some in batched(whole, _PAIRS_AT_ONCE, strict=False):
            sides = [sources[n] for n in some], [translations[n] for n in some]
            if isinstance(self._estimator, estimators.WordEstimator):
                found = self._estimator.judge(*sides)
            else:
                found = [Judgement(hter, []) for hter in self._estimator.predict(*sides)]
            for number, judgement in zip(some, found, strict=True):
                judgements[number] = judgement
        return judgements


def _trimmed(line: str, places: Iterable[Range]) -> list[Range]:
    return [(start, start + len(line[start:end].rstrip())) for start, end in places]
