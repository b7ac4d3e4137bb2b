"""Muon (Jordan et al., 2024), scaled to share AdamW's learning rate (Liu et al., 2025)."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from fairseq_ext.compat.torch import EagerAdamW
from fairseq_ext.modules.precision import has_native_bf16

_MOMENTUM = 0.95
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315
_ITERATIONS = 5
_ADAM_STEP_SIZE = 0.2  # the usual root mean square of an Adam update


def orthogonalize(matrices: Tensor) -> Tensor:
    """Moves the singular values of `batch × rows × columns` near 1. Needs rows ≤ columns."""
    a, b, c = _NEWTON_SCHULZ
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    x = x.bfloat16() if has_native_bf16(x.device) else x
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        polynomial.diagonal(dim1=1, dim2=2).add_(a)
        x = polynomial @ x
    return x


class Muon(EagerAdamW):
    """Steps the first group of parameters, all matrices, along their orthogonalised momentum,
    and the second by AdamW.

    `torch.optim.Muon` can't hold the second group, always works in bf16, and takes one matrix
    at a time.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        by_shape = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                by_shape[tuple(sorted(weight.shape))].append(weight)
        for (_, columns), weights in by_shape.items():
            directions = orthogonalize(torch.stack([_wide(self._look_ahead(w)) for w in weights]))
            for weight, direction in zip(weights, directions, strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                _wide(weight).sub_(direction, alpha=group["lr"] * _ADAM_STEP_SIZE * columns**0.5)
                weight.grad = None  # AdamW skips it.
        return super().step(closure)

    def _look_ahead(self, weight: Tensor) -> Tensor:
        """Update a weight's momentum, and return Nesterov's look-ahead gradient."""
        assert weight.grad is not None
        state = self.state[weight]
        if not state:
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
        state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
        return weight.grad.lerp_(state["momentum"], _MOMENTUM)


def _wide(matrix: Tensor) -> Tensor:
    return matrix.T if len(matrix) > matrix.size(1) else matrix
