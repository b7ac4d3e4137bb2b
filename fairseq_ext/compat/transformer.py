"""Makes fairseq's own Transformer translate batches again."""

from typing import Any

from fairseq.modules.transformer_layer import TransformerEncoderLayerBase
from torch import Tensor, nn

_WEIGHT_COPIES = [
    f"{layer}_{part}"
    for layer in ("in_proj", "out_proj", "fc1", "fc2")
    for part in ("weight", "bias")
]


def remove_encoder_fast_path() -> None:
    """After loading, encoder layers call a private torch function whose signature has changed.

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
