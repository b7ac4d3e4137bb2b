"""Optimisers and rate schedules, registered with fairseq on import."""

from fairseq_ext.optim import fused_adam, inverse_time, muon

__all__ = ["fused_adam", "inverse_time", "muon"]
