"""Tasks, registered with fairseq on import.

`--user-dir` imports this package first, so it brings in the rest of the plugin.
"""

import fairseq_ext.compat.patches  # noqa: F401
from fairseq_ext import criterions, models, optim
from fairseq_ext.tasks import (
    dependency_translation,
    dual_translation,
    fine_tuning,
    lowres_translation,
    orientation,
    pretrained_translation,
    quality_estimation,
)

__all__ = [
    "criterions",
    "dependency_translation",
    "dual_translation",
    "fine_tuning",
    "lowres_translation",
    "models",
    "optim",
    "orientation",
    "pretrained_translation",
    "quality_estimation",
]
