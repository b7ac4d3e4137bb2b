"""LSTM layers with everything that can leave the time loop taken out of it.

Inputs are projected for all steps at once. The recurrent weights' gradient is one large
product after the loop, instead of a small one in every step.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from fairseq_ext.modules.precision import product_dtype


class State(NamedTuple):
    hidden: Tensor  # batch × H
    cell: Tensor  # batch × H


class Source(NamedTuple):
    """What the decoder attends to."""

    states: Tensor  # batch × length × H
    keys: Tensor  # batch × length × A: the encoder's half of W[h; s] + b
    padding: Tensor  # batch × length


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


class _StepwiseLinear:
    """The t-th call returns `offsets[t] + x @ weightᵀ`. Call it once for every t."""

    def __init__(self, weight: Tensor, offsets: Tensor) -> None:
        dtype = product_dtype(weight)
        self._inputs: list[Tensor] = []
        self._offsets = _WeightGradient.apply(offsets.to(dtype), weight, self._inputs).unbind()
        self._weight = weight.detach().to(dtype).T

    def __call__(self, x: Tensor) -> Tensor:
        x = x.to(self._weight.dtype)
        self._inputs.append(x.detach())
        return self._offsets[len(self._inputs) - 1] + x @ self._weight


def _tanh(x: Tensor) -> Tensor:
    """torch's own is ten times slower than its sigmoid on some CPUs."""
    return (2 * x).sigmoid_() * 2 - 1


def _advance(gates: Tensor, cell: Tensor) -> State:
    """`gates` is `batch × 4H`, in torch's order: input, forget, candidate, output."""
    admit, keep, candidate, emit = gates.to(cell.dtype).chunk(4, 1)
    cell = torch.addcmul(keep.sigmoid() * cell, admit.sigmoid(), _tanh(candidate))
    return State(emit.sigmoid() * _tanh(cell), cell)


def _initialize(size: int, *layers: nn.Linear) -> None:
    for layer in layers:
        for parameter in layer.parameters():
            nn.init.uniform_(parameter, -(size**-0.5), size**-0.5)


class LSTM(nn.Module):
    """One forward layer. Padding, on either side, leaves the state as it was."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.from_input = nn.Linear(input_size, 4 * size)
        self.from_hidden = nn.Linear(size, 4 * size, bias=False)
        _initialize(size, self.from_input, self.from_hidden)

    def forward(self, x: Tensor, padding: Tensor) -> tuple[Tensor, State]:
        """`batch × length × E` to `batch × length × H`, and the state after the last token."""
        gates = _StepwiseLinear(self.from_hidden.weight, self.from_input(x.transpose(0, 1)))
        zeros = x.new_zeros(len(x), self.from_hidden.in_features)
        state = State(zeros, zeros)
        outputs = []
        for skip, any_skipped in zip(padding.T[..., None], padding.any(0).tolist(), strict=True):
            new = _advance(gates(state.hidden), state.cell)
            if any_skipped:
                new = State(state.hidden.where(skip, new.hidden), state.cell.where(skip, new.cell))
            state = new
            outputs.append(state.hidden)
        return torch.stack(outputs, 1), state


class AttentionLSTM(nn.Module):
    """A decoder with additive attention (Bahdanau et al., 2015). With s the last hidden state,

    a = softmax_j(v · tanh(W[h_j; s] + b)),    s' = LSTM([embedding; Σ a_j h_j], s)
    """

    def __init__(self, input_size: int, size: int, attention_size: int) -> None:
        super().__init__()
        self.key = nn.Linear(size, attention_size)
        self.query = nn.Linear(size, attention_size, bias=False)
        self.score = nn.Linear(attention_size, 1, bias=False)
        self.from_input = nn.Linear(input_size, 4 * size)
        self.from_context_and_hidden = nn.Linear(2 * size, 4 * size, bias=False)
        _initialize(size, self.from_input, self.from_context_and_hidden)

    def read(self, states: Tensor, padding: Tensor) -> Source:
        keys = self.key(states)
        return Source(states.to(keys.dtype), keys, padding)

    def forward(self, x: Tensor, state: State, source: Source) -> tuple[Tensor, Tensor, State]:
        """From `batch × steps × E`: outputs `batch × steps × H`, attention
        `batch × steps × length`, and the last state."""
        batch, steps, _ = x.shape
        gates = _StepwiseLinear(
            self.from_context_and_hidden.weight, self.from_input(x.transpose(0, 1))
        )
        # v·tanh(z) is 2v·sigmoid(2z) less a constant, which the softmax ignores.
        query = _StepwiseLinear(
            2 * self.query.weight, source.keys.new_zeros(steps, batch, source.keys.size(2))
        )
        keys = 2 * source.keys
        score = (2 * self.score.weight).to(keys.dtype).expand(batch, 1, -1).contiguous()
        bias = x.new_zeros(source.padding.shape).masked_fill_(source.padding, -torch.inf)[:, None]

        outputs, attention = [], []
        for _ in range(steps):
            hidden = state.hidden.to(keys.dtype)
            match = (keys + query(hidden)[:, None]).sigmoid_()
            weights = (score.bmm(match.transpose(1, 2)) + bias).softmax(2)
            context = weights.bmm(source.states).squeeze(1)
            state = _advance(gates(torch.cat([context, hidden], 1)), state.cell)
            outputs.append(state.hidden)
            attention.append(weights)
        return torch.stack(outputs, 1), torch.cat(attention, 1), state
