"""Architectures, registered with fairseq on import."""

from fairseq_ext.models import (
    attention_lstm,
    dependency_transformer,
    lowres_transformer,
    orientation,
)

__all__ = ["attention_lstm", "dependency_transformer", "lowres_transformer", "orientation"]
