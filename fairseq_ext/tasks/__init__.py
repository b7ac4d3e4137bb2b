"""Tasks, registered with fairseq on import.

`--user-dir` imports this package first, so it brings in the rest of the plugin.
"""

from fairseq_ext import compat, criterions, models, optim
from fairseq_ext.tasks import lowres_translation, orientation

__all__ = ["compat", "criterions", "lowres_translation", "models", "optim", "orientation"]
