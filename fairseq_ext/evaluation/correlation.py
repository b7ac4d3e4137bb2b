"""Predicted scores against true ones, with bootstrap intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

_Rows = NDArray[np.float64]  # samples × sentences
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


def pearson(x: _Rows, y: _Rows) -> _Rows:
    """0 where either side is constant."""
    x, y = (side - side.mean(-1, keepdims=True) for side in (x, y))
    spread = np.sqrt((x * x).sum(-1) * (y * y).sum(-1))
    return (x * y).sum(-1) / np.where(spread > 1e-12, spread, np.inf)


METRICS: dict[str, Callable[[_Rows, _Rows], _Rows]] = {
    "Pearson": pearson,
    "Spearman": lambda x, y: pearson(rankdata(x, axis=-1), rankdata(y, axis=-1)),
    "MAE": lambda x, y: abs(x - y).mean(-1),
    "RMSE": lambda x, y: np.sqrt(np.square(x - y).mean(-1)),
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
