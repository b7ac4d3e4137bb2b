"""The paired bootstrap (Koehn, 2004), with sacrebleu's resamples and so with its results.

Resamples are scored one at a time. sacrebleu holds them all, which takes 80 kB for each line.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric
from sacrebleu.significance import estimate_ci

from fairseq_ext.compat.sacrebleu import corpus_score, line_statistics

_RESAMPLES, _SEED = 1000, 12345
_LINES_AT_ONCE = 500


@dataclass(frozen=True)
class Score:
    score: float
    #: Half the width of the 95% bootstrap interval.
    interval: float
    #: The difference from the first system, its interval and its p-value; None for that system.
    gain: float | None = None
    gain_interval: float | None = None
    p_value: float | None = None

    def __str__(self) -> str:
        text = f"{self.score:.2f} ± {self.interval:.2f}"
        return text if self.gain is None else f"{text} ({self.difference})"

    @property
    def difference(self) -> str:
        return f"{self.gain:+.2f} ± {self.gain_interval:.2f}, p = {self.p_value:.3f}"


def bootstrap(
    metric: Metric, references: Sequence[list[str]], systems: Sequence[list[str]]
) -> tuple[list[Score], str]:
    """Score each system against all `references`. Return the scores and the signature."""
    counts, size = _counts(metric, references, systems), len(references[0])
    rng = np.random.default_rng(_SEED)

    def scores(times: NDArray[np.int_]) -> list[float]:
        return [corpus_score(metric, own.tolist()) for own in times @ counts]

    actual = scores(np.ones(size, int))
    draws = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES))
    resampled = np.array(list(map(scores, draws))).T
    found = [Score(actual[0], _half_width(resampled[0]))]
    for score, own in zip(actual[1:], resampled[1:], strict=True):
        gain, gains = score - actual[0], own - resampled[0]
        as_wide = int(sum(abs(gains) - abs(gains).mean() > abs(gain)))
        # In a tie no resampled gap need be wider, which sacrebleu takes for significance.
        p_value = (as_wide + 1) / (_RESAMPLES + 1) if gain else 1.0
        found.append(Score(score, _half_width(own), gain, _half_width(gains), p_value))
    signature = metric.get_signature()
    signature.update("bs", _RESAMPLES)
    signature.update("seed", _SEED)
    return found, str(signature)


def _half_width(resampled: NDArray[np.float64]) -> float:
    return float(estimate_ci(resampled)[1])


def _counts(
    metric: Metric, references: Sequence[list[str]], systems: Sequence[list[str]]
) -> NDArray[np.float64]:
    """Return what the metric sums over a corpus, as `systems × lines × C`."""
    parts = []
    for start in range(0, len(references[0]), _LINES_AT_ONCE):
        part = slice(start, start + _LINES_AT_ONCE)
        sides = ([lines[part] for lines in files] for files in (references, systems))
        parts.append(line_statistics(metric, *sides))
    return np.concatenate(parts, axis=1, dtype=float)
