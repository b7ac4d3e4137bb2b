"""Batches without padding: one row for each real token.

Only attention needs sentences side by side. Getting there takes one gather, which also
does the transposition into heads, and whose gradient is the opposite gather.
"""

from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fairseq_ext.modules.precision import round_up

_MASKED = -3e4  # Finite even in fp16, and far enough down for exp() to give exactly 0.


class _Route(NamedTuple):
    to_slots: Tensor  # for each slot of the grid, the row that fills it
    to_rows: Tensor  # for each row, its slot
    real_rows: int

    def spread(self, rows: Tensor) -> Tensor:
        return rows.index_select(0, self.to_slots)

    def collect(self, slots: Tensor) -> Tensor:
        rows = slots.index_select(0, self.to_rows)
        rows[self.real_rows :] = 0
        return rows


class _Move(torch.autograd.Function):
    """Spreads or collects rows. Autograd's own gradient would be a slow scatter-add."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, route: _Route, spread: bool) -> Tensor:
        ctx.opposite = route.collect if spread else route.spread
        return route.spread(x) if spread else route.collect(x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.opposite(gradient.contiguous()), None, None


class Packing:
    """Maps the real tokens of a `batch × length` grid to rows. Padding may be on either side.

    A few spare rows follow the real ones. They stand in for padding in the grid, and no
    gradient reaches them.
    """

    def __init__(self, real: Tensor) -> None:
        self.batch, self.length = real.shape
        self.width = round_up(self.length, 4)
        self._real = torch.nn.functional.pad(real, (0, self.width - self.length))
        slots = self._real.flatten().nonzero().squeeze(1)
        self._tokens = len(slots)
        self.rows = round_up(self._tokens + 1, 32)
        self._slots = torch.nn.functional.pad(slots, (0, self.rows - self._tokens))
        self._routes: dict[tuple[int, int], _Route] = {}

    def pack(self, grid: Tensor) -> Tensor:
        """`batch × length × C` to `rows × C`."""
        grid = torch.nn.functional.pad(grid, (0, 0, 0, self.width - self.length))
        return self.merge_heads(grid.unsqueeze(1))

    def unpack(self, rows: Tensor) -> Tensor:
        """`rows × C` to `batch × length × C`, with arbitrary values for padding."""
        return self.split_heads(rows, parts=1, heads=1).squeeze((0, 2))[:, : self.length]

    def split_heads(self, rows: Tensor, parts: int, heads: int) -> Tensor:
        """`rows × (parts·heads·D)` to `parts × batch × heads × width × D`."""
        size = rows.size(1) // (parts * heads)
        slots = _Move.apply(rows.view(-1, size), self._route(parts, heads), True)
        return slots.view(parts, self.batch, heads, self.width, size)

    def merge_heads(self, grid: Tensor) -> Tensor:
        """`batch × heads × width × D` to `rows × (heads·D)`."""
        rows = _Move.apply(grid.flatten(0, 2), self._route(1, grid.size(1)), False)
        return rows.view(self.rows, -1)

    @cached_property
    def padding_bias(self) -> Tensor:
        """`batch × 1 × 1 × width`, to add to attention scores."""
        return ~self._real[:, None, None] * _MASKED

    @cached_property
    def causal_bias(self) -> Tensor:
        """`batch × 1 × width × width`: hides padding and later tokens."""
        earlier = self._real.new_ones(self.width, self.width).tril()
        return ~(self._real[:, None, None] & earlier) * _MASKED

    def _route(self, parts: int, heads: int) -> _Route:
        if (parts, heads) not in self._routes:
            device = self._real.device
            part = torch.arange(parts, device=device).view(-1, 1)
            head = torch.arange(heads, device=device)
            row = self._real.flatten().cumsum(0).view_as(self._real) - 1
            row.masked_fill_(~self._real, self._tokens)
            to_slots = row[:, None] * parts * heads + (part * heads + head)[:, None, :, None]
            sentence, position = self._slots // self.width, self._slots % self.width
            first = sentence * heads * self.width + position
            to_rows = first[:, None, None] + (part * self.batch * heads + head) * self.width
            self._routes[parts, heads] = _Route(
                to_slots.flatten(), to_rows.flatten(), self._tokens * parts * heads
            )
        return self._routes[parts, heads]


class NewestTokens(NamedTuple):
    """Stands in for a `Packing` in a search step, when each row is one hypothesis.

    A sentence's hypotheses are adjacent, and stand side by side in the grid as its tokens would.
    """

    batch: int
    #: `batch × 1 × hypotheses × keys`: hides the keys that other hypotheses wrote.
    causal_bias: Tensor

    @classmethod
    def after(cls, past_bias: Tensor, batch: int) -> NewestTokens:
        """Extend `past_bias`, `hypotheses × earlier keys`, by the keys of this step."""
        width = len(past_bias) // batch
        own = (1 - torch.eye(width, device=past_bias.device)) * _MASKED
        past_bias = past_bias.view(batch, 1, width, past_bias.size(1))
        return cls(batch, torch.cat([past_bias, own.expand(batch, 1, -1, -1)], 3))

    def pack(self, grid: Tensor) -> Tensor:
        return grid.squeeze(1)

    def unpack(self, rows: Tensor) -> Tensor:
        return rows.unsqueeze(1)

    def split_heads(self, rows: Tensor, parts: int, heads: int) -> Tensor:
        grid = rows.view(self.batch, len(rows) // self.batch, parts, heads, -1)
        return grid.permute(2, 0, 3, 1, 4)

    def merge_heads(self, grid: Tensor) -> Tensor:
        return grid.transpose(1, 2).flatten(2).flatten(0, 1)


Layout = Packing | NewestTokens
