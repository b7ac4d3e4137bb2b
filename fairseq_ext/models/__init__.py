"""Architectures, registered with fairseq on import."""

from fairseq_ext.models import (
    attention_lstm,
    dependency_transformer,
    gru_pair,
    lowres_transformer,
    orientation,
    pretrained_transformer,
    qe_regressor,
)

__all__ = [
    "attention_lstm",
    "dependency_transformer",
    "gru_pair",
    "lowres_transformer",
    "orientation",
    "pretrained_transformer",
    "qe_regressor",
]
