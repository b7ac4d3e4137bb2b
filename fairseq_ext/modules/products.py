"""Linear layers that run on oneDNN during a search.

In fp32 torch would use MKL, which is half as fast on AMD CPUs.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn

from fairseq_ext.compat.torch import onednn_linear, onednn_weight
from fairseq_ext.modules.precision import round_up

FEWEST_ROWS = 16  # that repay oneDNN's cost for each call

_LARGE_WEIGHT = 1 << 18  # worth laying out once in oneDNN's own order
_LAID_OUT: ContextVar[dict[Tensor, Tensor] | None] = ContextVar("laid_out", default=None)


@contextmanager
def fast_products(weight: Tensor) -> Iterator[None]:
    """Run `linear` on oneDNN within the block, if the model's weights are fp32 on a CPU.

    `weight` is any one of them. They must not change in the block, and get no gradients.
    """
    suits = weight.is_cpu and weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    token = _LAID_OUT.set({} if suits and torch.backends.mkldnn.is_available() else None)
    try:
        yield
    finally:
        _LAID_OUT.reset(token)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    laid_out = _LAID_OUT.get()
    if laid_out is None or (rows := x.numel() // x.size(-1)) < FEWEST_ROWS:
        return nn.functional.linear(x, weight, bias)
    if isinstance(weight, nn.Parameter) and weight.numel() >= _LARGE_WEIGHT:
        if weight not in laid_out:
            laid_out[weight] = onednn_weight(weight, rows)
        weight = laid_out[weight]
    if spare := round_up(rows, FEWEST_ROWS) - rows:
        padded = nn.functional.pad(x.flatten(0, -2), (0, 0, 0, spare))
        return onednn_linear(padded, weight, bias)[:rows].unflatten(0, x.shape[:-1])
    return onednn_linear(x, weight, bias)


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)
