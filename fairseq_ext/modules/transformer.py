"""Transformer layers (Vaswani et al., 2017) over packed tokens, `rows × C`.

Parameters have fairseq's names, so weights move freely between its layers and these.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from fairseq_ext.modules.attention import Attention
from fairseq_ext.modules.dropout import Dropout
from fairseq_ext.modules.packing import Layout, Packing
from fairseq_ext.modules.products import Linear


@dataclass(frozen=True)
class LayerShape:
    size: int
    feed_forward_size: int
    heads: int
    normalize_before: bool
    activation: Callable[[Tensor], Tensor]
    dropout: float
    attention_dropout: float
    activation_dropout: float


@dataclass
class Remembered:
    """Keys and values, `batch × heads × length × D`, that a decoder layer attends to."""

    key: Tensor
    value: Tensor

    def select(self, order: Tensor) -> Remembered:
        return Remembered(self.key.index_select(0, order), self.value.index_select(0, order))


class _Layer(nn.Module):
    def __init__(self, shape: LayerShape) -> None:
        super().__init__()
        self.normalize_before = shape.normalize_before
        self.activation = shape.activation
        self.self_attn = Attention(shape.size, shape.heads, shape.attention_dropout)
        self.self_attn_layer_norm = nn.LayerNorm(shape.size)
        self.fc1 = Linear(shape.size, shape.feed_forward_size)
        self.fc2 = Linear(shape.feed_forward_size, shape.size)
        self.final_layer_norm = nn.LayerNorm(shape.size)
        self.dropout = Dropout(shape.dropout)
        self.activation_dropout = Dropout(shape.activation_dropout)

    def _enter(self, x: Tensor, norm: nn.LayerNorm) -> Tensor:
        return norm(x) if self.normalize_before else x

    def _leave(self, x: Tensor, change: Tensor, norm: nn.LayerNorm) -> Tensor:
        x = x + self.dropout(change.to(x.dtype))
        return x if self.normalize_before else norm(x)

    def _feed_forward(self, x: Tensor) -> Tensor:
        hidden = self.activation(self.fc1(self._enter(x, self.final_layer_norm)))
        return self._leave(x, self.fc2(self.activation_dropout(hidden)), self.final_layer_norm)


class EncoderLayer(_Layer):
    def forward(self, x: Tensor, packing: Packing, score_weights: Tensor | None = None) -> Tensor:
        """Encode `rows × C`. `score_weights`, `batch × heads × width × width`, scales attention."""
        norm = self.self_attn_layer_norm
        heads = self.self_attn.project(self._enter(x, norm), packing, "qkv")
        attended, _ = self.self_attn(*heads, packing, packing.padding_bias, score_weights)
        return self._feed_forward(self._leave(x, attended, norm))


class DecoderLayer(_Layer):
    def __init__(self, shape: LayerShape, source_size: int) -> None:
        super().__init__(shape)
        self.encoder_attn = Attention(shape.size, shape.heads, shape.attention_dropout, source_size)
        self.encoder_attn_layer_norm = nn.LayerNorm(shape.size)

    def remember_source(self, states: Tensor, packing: Packing) -> Remembered:
        return Remembered(*self.encoder_attn.project(states, packing, "kv"))

    def forward(
        self,
        x: Tensor,
        layout: Layout,
        past: Remembered | None,
        source: Remembered,
        source_bias: Tensor,
    ) -> tuple[Tensor, Remembered, Tensor]:
        """Returns the new states, `past` with these tokens added, and attention to the source."""
        norm = self.self_attn_layer_norm
        query, key, value = self.self_attn.project(self._enter(x, norm), layout, "qkv")
        if past is not None:
            key, value = torch.cat([past.key, key], 2), torch.cat([past.value, value], 2)
        attended, _ = self.self_attn(query, key, value, layout, layout.causal_bias)
        x = self._leave(x, attended, norm)

        norm = self.encoder_attn_layer_norm
        (query,) = self.encoder_attn.project(self._enter(x, norm), layout, "q")
        attended, weights = self.encoder_attn(query, source.key, source.value, layout, source_bias)
        return self._feed_forward(self._leave(x, attended, norm)), Remembered(key, value), weights
