"""Scores raw translations against their sources, with any kind of estimator."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from fairseq_ext.errors import InputError, counted
from fairseq_ext.quality import estimators
from fairseq_ext.quality.words import Words, WordSplitter

_PAIRS_AT_ONCE = 5000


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
        if isinstance(sources, str) or isinstance(translations, str):
            raise TypeError("predict takes two lists of lines, not strings")
        return self.predict_words(
            list(map(self._source, sources)), list(map(self._target, translations))
        )

    def predict_words(self, sources: list[Words], translations: list[Words]) -> list[float]:
        if len(sources) != len(translations):
            given = counted(len(translations), "translation")
            raise InputError(f"{counted(len(sources), 'source')}, but {given}")
        pairs = list(zip(sources, translations, strict=True))
        scores = [float(any(pair)) for pair in pairs]
        whole = [number for number, pair in enumerate(pairs) if all(pair)]
        for start in range(0, len(whole), _PAIRS_AT_ONCE):
            some = whole[start : start + _PAIRS_AT_ONCE]
            found = self._estimator.predict(
                [sources[n] for n in some], [translations[n] for n in some]
            )
            for number, score in zip(some, found, strict=True):
                scores[number] = score
        return scores
