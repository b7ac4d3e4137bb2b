"""Parts for recurrent layers that keep as little work as possible inside the time loop.

Inputs are projected for all steps at once. The recurrent weights' gradient is one large
product after the loop, instead of a small one in every step.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from fairseq_ext.compat.torch import sigmoid_backward, tanh_backward
from fairseq_ext.modules.precision import product_dtype
from fairseq_ext.modules.products import linear

# A Python number would be made into a tensor and converted again in every step.
_MINUS_ONE, _FOUR = torch.tensor(-1.0), torch.tensor(4.0)


class State(NamedTuple):
    hidden: Tensor  # batch × H
    cell: Tensor  # batch × H


class _WeightGradient(torch.autograd.Function):
    """Passes `offsets` through. If step t computes `offsets[t] + inputs[t] @ weightᵀ`, the
    gradient of `offsets` is that of the sums, which is all the weight's gradient needs."""

    @staticmethod
    def forward(ctx: Any, offsets: Tensor, weight: Tensor, inputs: list[Tensor]) -> Tensor:
        ctx.inputs = inputs
        return offsets.view_as(offsets)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        return gradient, gradient.flatten(0, 1).T @ torch.cat(ctx.inputs), None


class StepwiseLinear:
    """The t-th call returns `offsets[t] + x @ weightᵀ`. Call it once for every t."""

    def __init__(self, weight: Tensor, offsets: Tensor) -> None:
        dtype = product_dtype(weight)
        self._inputs: list[Tensor] = []
        self._offsets = _WeightGradient.apply(offsets.to(dtype), weight, self._inputs).unbind()
        self._weight = weight.detach().to(dtype)

    def __call__(self, x: Tensor) -> Tensor:
        x = x.to(self._weight.dtype)
        self._inputs.append(x.detach())
        return self._offsets[len(self._inputs) - 1] + linear(x, self._weight)


def tanh(x: Tensor) -> Tensor:
    """Compute tanh as 2·sigmoid(2x) - 1, which is ten times faster than torch's on some CPUs."""
    return _MINUS_ONE.add((x + x).sigmoid_(), alpha=2)


class _Cell(torch.autograd.Function):
    """An LSTM cell's gating, in half the operations that autograd would record."""

    @staticmethod
    def forward(ctx: Any, gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        ctx.gate_dtype = gates.dtype
        gates = gates.to(cell.dtype, copy=True)
        admit, keep, candidate, emit = gates.chunk(4, 1)
        candidate += candidate  # so that one sigmoid serves for its tanh too
        gates.sigmoid_()
        candidate = _MINUS_ONE.add(candidate, alpha=2)
        new_cell = (keep * cell).addcmul_(admit, candidate)
        squashed = tanh(new_cell)
        ctx.save_for_backward(gates, candidate, cell, squashed)
        return emit * squashed, new_cell

    @staticmethod
    def backward(ctx: Any, d_hidden: Tensor, d_cell: Tensor) -> tuple[Tensor, Tensor]:
        gates, candidate, cell, squashed = ctx.saved_tensors
        admit, keep, _, emit = gates.chunk(4, 1)
        d_cell = tanh_backward(d_hidden * emit, squashed).add_(d_cell)
        d_candidate = (d_cell * admit).mul_(_FOUR)  # tanh'(x) is 4·sigmoid'(2x)
        d_gates = torch.cat(
            [d_cell * candidate, d_cell * cell, d_candidate, d_hidden * squashed], 1
        )
        return sigmoid_backward(d_gates, gates).to(ctx.gate_dtype), d_cell * keep


def advance(gates: Tensor, cell: Tensor) -> State:
    """Take one LSTM step. `gates` is `batch × 4H`: input, forget, candidate and output."""
    return State(*_Cell.apply(gates, cell))


def run_lstm(inputs: Tensor, weight: Tensor, padding: Tensor) -> tuple[Tensor, State]:
    """Run one left-to-right LSTM layer. Padding, on either side, leaves the state as it was.

    It takes projected inputs `length × batch × 4H`, the recurrent weight and `batch × length`
    padding. It returns outputs `length × batch × H`, and the state after the last token.
    """
    gates = StepwiseLinear(weight, inputs)
    zeros = weight.new_zeros(len(padding), weight.size(1))
    state = State(zeros, zeros)
    outputs = []
    for skip, any_skipped in zip(padding.T[..., None], padding.any(0).tolist(), strict=True):
        new = advance(gates(state.hidden), state.cell)
        if any_skipped:
            new = State(state.hidden.where(skip, new.hidden), state.cell.where(skip, new.cell))
        state = new
        outputs.append(state.hidden)
    return torch.stack(outputs), state
