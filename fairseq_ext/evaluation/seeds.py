"""Compares systems that were each trained with several seeds."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from fairseq_ext.evaluation.comparison import Comparison, compare
from fairseq_ext.text.languages import Language


class _Tested(Protocol):
    @property
    def system(self) -> tuple[str, list[str]]:
        """Its name, and its translations of the test set."""


_Run = TypeVar("_Run", bound=_Tested)


def group_seeds(runs: Sequence[_Run]) -> dict[str, list[_Run]]:
    """Runs that share a name are seeds of one system."""
    seeds: dict[str, list[_Run]] = {}
    for run in runs:
        seeds.setdefault(run.system[0], []).append(run)
    return seeds


def compare_by_seed(
    runs: Sequence[_Tested], language: Language, references: list[str]
) -> list[Comparison]:
    return [
        compare(language, references, [run.system for run in same_seed], ["bleu", "chrf"])
        for same_seed in zip(*group_seeds(runs).values(), strict=True)
    ]
