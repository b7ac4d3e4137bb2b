"""The baseline: the 17 features and support vector regression with an RBF kernel."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save
from scipy.spatial.distance import cdist

from fairseq_ext.quality.features import FeatureModel, Features
from fairseq_ext.quality.words import Words

_WEIGHTS = "svr.safetensors"
_GRID = {"C": [0.1, 0.3, 1.0], "gamma": [0.003, 0.01, 0.03], "epsilon": [0.1, 0.15]}
# Fitting time grows faster than the square of the number of examples.
_MOST_FOR_THE_GRID, _MOST_EXAMPLES = 3000, 30_000
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class SVR:
    features: FeatureModel
    weights: dict[str, NDArray[np.float64]]

    @classmethod
    def load(cls, folder: Path, device: str | None) -> Self:
        return cls(FeatureModel.load(folder), load_file(folder / _WEIGHTS))

    def predict(self, sources: list[Words], translations: list[Words]) -> list[float]:
        """Compute Σ coefficient · exp(-γ‖x - support‖²) + intercept. `whitening` includes √γ."""
        w = self.weights
        x = (self.features(sources, translations) - w["mean"]) @ w["whitening"]
        scores = [
            np.exp(-cdist(rows, w["supports"], "sqeuclidean")) @ w["coefficients"] + w["intercept"]
            for rows in np.array_split(x, len(x) // _ROWS_AT_ONCE + 1)
        ]
        return np.concatenate(scores).clip(0, 1).tolist()


def whitening_matrix(features: Features) -> NDArray[np.float64]:
    """Return the matrix that decorrelates the features and scales them to unit variance.

    Four of them mostly say how long a sentence is. Whitening lets the kernel see what is left, such
    as fluency for that length.
    """
    spread = features.std(0)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)
    variances, axes = np.linalg.eigh(np.cov(features * scale, rowvar=False))
    return scale[:, None] * axes / np.sqrt(variances + 1e-3)


def train_svr(features: Features, labels: list[float], folder: Path, seed: int) -> dict[str, float]:
    """Fit the SVR and write its weights. Return the settings that cross-validation chose."""
    from sklearn import model_selection, svm

    order = np.random.default_rng(seed).permutation(len(labels))[:_MOST_EXAMPLES]
    mean, whitening = features.mean(0), whitening_matrix(features)
    x, y = (features[order] - mean) @ whitening, np.array(labels)[order]
    search = model_selection.GridSearchCV(
        svm.SVR(), _GRID, scoring="neg_mean_squared_error", cv=3, refit=False
    )
    chosen = search.fit(x[:_MOST_FOR_THE_GRID], y[:_MOST_FOR_THE_GRID]).best_params_
    model = svm.SVR(**chosen).fit(x, y)
    root = chosen["gamma"] ** 0.5
    weights = {
        "mean": mean,
        "whitening": root * whitening,
        "supports": root * model.support_vectors_,
        "coefficients": model.dual_coef_[0],
        "intercept": model.intercept_,
    }
    (folder / _WEIGHTS).write_bytes(
        save({name: np.ascontiguousarray(weights[name]) for name in weights})
    )
    return chosen
