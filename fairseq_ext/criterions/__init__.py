"""Training criteria, registered with fairseq on import."""

from fairseq_ext.criterions import fused_cross_entropy, orientation, squared_error, supervised_head

__all__ = ["fused_cross_entropy", "orientation", "squared_error", "supervised_head"]
