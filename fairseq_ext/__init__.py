"""A fairseq plugin for translation between Chinese and low-resource languages.

Exports are loaded on first use, so that commands that need no model never import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairseq_ext.errors import InputError

if TYPE_CHECKING:
    from fairseq_ext.modules.dependency import dependency_weights
    from fairseq_ext.quality.quality_estimator import QualityEstimator
    from fairseq_ext.translation.translator import Translator

__all__ = ["InputError", "QualityEstimator", "Translator", "dependency_weights", "register"]

_HOMES = {
    "QualityEstimator": "fairseq_ext.quality.quality_estimator",
    "Translator": "fairseq_ext.translation.translator",
    "dependency_weights": "fairseq_ext.modules.dependency",
}


def register() -> None:
    """Do what `--user-dir fairseq_ext` does, for a program that calls fairseq itself."""
    import_module("fairseq_ext.tasks")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
