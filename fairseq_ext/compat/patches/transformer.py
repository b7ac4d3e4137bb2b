"""Makes fairseq's own Transformer translate batches again."""

from types import ModuleType
from typing import Any

import torch
from fairseq.models.transformer import transformer_encoder
from fairseq.modules import transformer_layer
from fairseq.modules.transformer_layer import TransformerEncoderLayerBase
from torch import Tensor, nn

_WEIGHT_COPIES = [
    f"{layer}_{part}"
    for layer in ("in_proj", "out_proj", "fc1", "fc2")
    for part in ("weight", "bias")
]


def remove_encoder_fast_path() -> None:
    """Stop encoder layers from calling a private torch function whose signature has changed.

    The copies of the weights kept for it double a layer's size, and distributed training
    waits for their gradients for ever.
    """
    original = TransformerEncoderLayerBase.__init__

    def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        self.can_use_fastpath = False
        for name in _WEIGHT_COPIES:
            delattr(self, name)

    def load(self: nn.Module, state: dict[str, Tensor], prefix: str, *args: Any) -> None:
        for name in _WEIGHT_COPIES:
            state.pop(prefix + name, None)
        nn.Module._load_from_state_dict(self, state, prefix, *args)

    TransformerEncoderLayerBase.__init__ = initialize
    TransformerEncoderLayerBase._load_from_state_dict = load


def hide_torch_version() -> None:
    """Hide torch's version from the encoder, which parses it and fails on `2.14.0a0+abc`."""
    without_version = ModuleType("torch")
    vars(without_version).update(vars(torch), __version__="0.0.0")
    transformer_encoder.torch = transformer_layer.torch = without_version
