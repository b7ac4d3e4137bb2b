"""The trainable parts of a frozen network: low-rank adapters, and rows for new pieces.

Frozen weights are buffers that are not saved, so a checkpoint holds only what was trained.
"""

import torch
from torch import Tensor, nn

from fairseq_ext.modules.dropout import Dropout
from fairseq_ext.modules.products import linear


def freeze(module: nn.Module) -> None:
    """Turn all of a module's weights into buffers that its `state_dict` leaves out."""
    for part in module.modules():
        for name, weight in [*part.named_parameters("", False), *part.named_buffers("", False)]:
            delattr(part, name)
            part.register_buffer(name, weight.detach(), persistent=False)


class AdaptedLinear(nn.Module):
    """y = x·(W + s·B·A)ᵀ + b, where only the narrow A and B are trained (Hu et al., 2022).

    s is the root mean square of W's rows' norms. The sizes of weights differ a hundredfold between
    layers and families, and with it one learning rate suits them all.
    """

    weight: Tensor
    bias: Tensor | None

    def __init__(self, layer: nn.Linear, rank: int, dropout: float, dtype: torch.dtype) -> None:
        """`dtype` is that of the products, in which the frozen weight is then kept."""
        super().__init__()
        outputs, inputs = layer.weight.shape
        self._scale = float(layer.weight.norm()) / outputs**0.5
        self.register_buffer("weight", layer.weight.to(dtype), persistent=False)
        bias = None if layer.bias is None else layer.bias.to(dtype)
        self.register_buffer("bias", bias, persistent=False)
        self.dropout = Dropout(dropout)
        self.rank = rank
        if rank:
            self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
            self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2).to(self.weight.dtype)
        y = linear(rows, self.weight, self.bias)
        if self.rank:
            narrow = nn.functional.linear(rows, self.down.to(rows.dtype))
            y = y.addmm_(narrow, (self._scale * self.up).to(rows.dtype).T)
        return self.dropout(y).unflatten(0, x.shape[:-1])

    def change(self) -> Tensor:
        """What training has added to W."""
        return self._scale * self.up @ self.down


class GrownTable(nn.Module):
    """A frozen `pieces × C` table whose last rows, those of new pieces, are trained."""

    frozen: Tensor

    def __init__(self, table: Tensor, new_rows: int, scale: float = 1.0) -> None:
        """`scale` multiplies the rows that `forward` looks up."""
        super().__init__()
        self.register_buffer("frozen", table, persistent=False)
        self._first_new, self._scale = len(table) - new_rows, scale
        # As in `AdaptedLinear`. Each row is trained alone, so it takes larger steps.
        self._step = 10 * float(table.norm()) / table.numel() ** 0.5
        self.added = nn.Parameter(torch.zeros(new_rows, table.size(1))) if new_rows else None

    def forward(self, pieces: Tensor) -> Tensor:
        rows = nn.functional.embedding(pieces, self.frozen)
        if self.added is not None:
            added = nn.functional.pad(self.change(), (0, 0, 1, 0))
            rows = rows + added[(pieces - self._first_new + 1).clamp(min=0)]
        return rows * self._scale

    @property
    def weight(self) -> Tensor:
        if self.added is None:
            return self.frozen
        old, new = self.frozen.tensor_split([self._first_new])
        return torch.cat([old, new + self.change()])

    def change(self) -> Tensor:
        """What training has added to the new rows."""
        assert self.added is not None
        return self._step * self.added
