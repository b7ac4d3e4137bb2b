"""Optimisers, registered with fairseq on import."""

from fairseq_ext.optim import fused_adam

__all__ = ["fused_adam"]
