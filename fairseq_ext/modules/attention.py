"""Multi-head attention over packed tokens, with fairseq's parameter names and initial values."""

import math

import torch
from torch import Tensor, nn

from fairseq_ext.modules.dropout import Dropout
from fairseq_ext.modules.packing import Layout
from fairseq_ext.modules.products import FEWEST_ROWS, Linear, linear

_VECTOR_FLOATS = 16


class Attention(nn.Module):
    """Computes softmax(QKᵀ/√D ⊙ score_weights + bias) · V as plain batched products.

    On a CPU and at sentence lengths, these are several times faster to differentiate than
    `scaled_dot_product_attention`.
    """

    def __init__(self, size: int, heads: int, dropout: float, memory_size: int | None = None):
        super().__init__()
        self.heads = heads
        self.k_proj = Linear(memory_size or size, size)
        self.v_proj = Linear(memory_size or size, size)
        self.q_proj = Linear(size, size)
        self.out_proj = Linear(size, size)
        self.dropout = Dropout(dropout)
        for projection in (self.k_proj, self.v_proj, self.q_proj):
            nn.init.xavier_uniform_(projection.weight, gain=1 / math.sqrt(2))
        nn.init.xavier_uniform_(self.out_proj.weight)
        nn.init.zeros_(self.out_proj.bias)

    def project(self, x: Tensor, layout: Layout, parts: str) -> tuple[Tensor, ...]:
        """Compute any of "q", "k" and "v" in one product, each `batch × heads × width × D`."""
        projections = [getattr(self, f"{part}_proj") for part in parts]
        if len(parts) == 1 or len(x) < FEWEST_ROWS:  # Joining the weights pays only on many rows.
            return tuple(layout.split_heads(p(x), 1, self.heads).squeeze(0) for p in projections)
        weight = torch.cat([projection.weight for projection in projections])
        joined = linear(x, weight, torch.cat([projection.bias for projection in projections]))
        return layout.split_heads(joined, len(parts), self.heads).unbind()

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        layout: Layout,
        bias: Tensor | None,
        score_weights: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Returns `rows × C` in the queries' layout, and `batch × heads × queries × keys`."""
        scores = query @ key.transpose(2, 3)
        scores = scores.to(torch.promote_types(scores.dtype, torch.float32))
        if score_weights is not None:
            scores = scores * score_weights
        scale = query.size(3) ** -0.5
        weights = _softmax(scores * scale if bias is None else bias.add(scores, alpha=scale))
        attended = self.dropout(weights).to(value.dtype) @ value
        return self.out_proj(layout.merge_heads(attended)), weights


def _softmax(scores: Tensor) -> Tensor:
    """Take the softmax over keys, padding short rows to the size of a vector register.

    On a CPU, shorter rows take ten times as long as full ones.
    """
    keys = scores.size(3)
    if keys >= _VECTOR_FLOATS or not scores.is_cpu:
        return scores.softmax(3)
    padded = nn.functional.pad(scores, (0, _VECTOR_FLOATS - keys), value=-math.inf)
    return padded.softmax(3)[..., :keys]
