"""Tasks, registered with fairseq on import.

`--user-dir` imports this package first, so it brings in the rest of the plugin.
"""

from fairseq_ext import compat, criterions, models, optim
from fairseq_ext.tasks import (
    dependency_translation,
    dual_translation,
    lowres_translation,
    orientation,
    quality_estimation,
)

__all__ = [
    "compat",
    "criterions",
    "dependency_translation",
    "dual_translation",
    "lowres_translation",
    "models",
    "optim",
    "orientation",
    "quality_estimation",
]
