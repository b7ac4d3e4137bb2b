"""Architectures, registered with fairseq on import."""

from fairseq_ext.models import attention_lstm, lowres_transformer, orientation

__all__ = ["attention_lstm", "lowres_transformer", "orientation"]
