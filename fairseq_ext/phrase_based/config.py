"""A phrase-based system's files, weights and search settings."""

from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from fairseq_ext.errors import InputError
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.orientations import MODELS
from fairseq_ext.phrase_based.rows import parse_number

#: Each feature's name, in n-best lists and among the weights, in the order of the feature vector.
_DEFAULT_WEIGHTS = {
    "LexicalReordering0": 0.3,
    "Distortion0": 0.3,
    "LM0": 0.5,
    "WordPenalty0": -1,
    "PhrasePenalty0": 0.2,
    "TranslationModel0": 0.2,
    "UnknownWordPenalty0": 1,
}


@dataclass(frozen=True)
class Reordering:
    model: str  # such as wbe-msd
    path: Path
    #: Probabilities for a pair that the table lacks. With none, such a pair costs nothing.
    default_scores: tuple[float, ...] = ()

    @property
    def classes(self) -> int:
        return MODELS[self.model]

    def with_default_scores(self, text: str, place: str) -> Self:
        scores = tuple(parse_number(part, place, 0, 1) for part in text.split(","))
        if len(scores) != 2 * self.classes:
            raise InputError(f"{place}: {self.model} needs {2 * self.classes} default scores")
        return replace(self, default_scores=scores)


@dataclass(frozen=True)
class Config:
    """Describes a system. The defaults are those that Moses's training writes."""

    phrase_table: Path
    language_model: Path
    reordering: Reordering | None = None
    translation_scores: int = 4
    #: By feature name. A feature that isn't listed has its default weight.
    weights: dict[str, tuple[float, ...]] = field(default_factory=dict)
    table_limit: int = 20  # 0 for none
    distortion_limit: int = 6  # negative for none
    stack: int = 200
    beam_threshold: float = 1e-5
    max_phrase_length: int = 20

    @property
    def files(self) -> list[Path]:
        return [self.phrase_table, self.language_model] + (
            [self.reordering.path] if self.reordering else []
        )

    @property
    def sizes(self) -> dict[str, int]:
        """How many values each feature has, in the order of the feature vector."""
        sizes = dict.fromkeys(_DEFAULT_WEIGHTS, 1)
        sizes["LexicalReordering0"] = 2 * self.reordering.classes if self.reordering else 0
        sizes["TranslationModel0"] = self.translation_scores
        return {name: size for name, size in sizes.items() if size}

    @property
    def weight_vector(self) -> Array:
        defaults = {name: [_DEFAULT_WEIGHTS[name]] * size for name, size in self.sizes.items()}
        return np.concatenate([self.weights.get(*each) for each in defaults.items()], dtype=float)

    def by_feature(self, vector: Array) -> dict[str, tuple[float, ...]]:
        values = iter(vector.tolist())
        return {name: tuple(islice(values, size)) for name, size in self.sizes.items()}


def format_feature(name: str, values: tuple[float, ...]) -> str:
    return " ".join([f"{name}=", *(f"{value:g}" for value in values)])
