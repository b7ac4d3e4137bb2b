"""Measures how well predicted scores agree with true ones, with bootstrap intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

_Scores = NDArray[np.float64]
_RESAMPLES = 1000
_SEED = 12345


@dataclass(frozen=True)
class Estimate:
    score: float
    #: The 95% bootstrap interval.
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.score:.3f} ({self.low:.3f} to {self.high:.3f})"


def pearson(x: _Scores, y: _Scores) -> float:
    """Return Pearson's correlation, or 0 if either side is constant."""
    x, y = x - x.mean(), y - y.mean()
    spread = np.sqrt((x * x).sum() * (y * y).sum())
    return float((x * y).sum() / spread) if spread > 1e-12 else 0.0


METRICS: dict[str, Callable[[_Scores, _Scores], float]] = {
    "Pearson": pearson,
    "Spearman": lambda x, y: pearson(rankdata(x), rankdata(y)),
    "MAE": lambda x, y: abs(x - y).mean(),
    "RMSE": lambda x, y: np.sqrt(np.square(x - y).mean()),
}


def agreement(predicted: Sequence[float], labels: Sequence[float]) -> dict[str, Estimate]:
    x, y = np.array(predicted, float), np.array(labels, float)
    rng = np.random.default_rng(_SEED)
    draws = (rng.integers(len(x), size=len(x)) for _ in range(_RESAMPLES))
    resampled = np.array([[metric(x[n], y[n]) for metric in METRICS.values()] for n in draws])
    intervals = np.quantile(resampled, [0.025, 0.975], axis=0).T.tolist()
    return {
        name: Estimate(float(metric(x, y)), *interval)
        for (name, metric), interval in zip(METRICS.items(), intervals, strict=True)
    }
