"""The layers of the attention LSTM."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_ext.modules.products import Linear
from fairseq_ext.modules.stepwise import State, StepwiseLinear, advance, run_lstm


class Source(NamedTuple):
    """What the decoder attends to."""

    states: Tensor  # batch × length × H
    keys: Tensor  # batch × length × A: the encoder's half of W[h; s] + b
    padding: Tensor  # batch × length


def _initialize(size: int, *layers: nn.Linear) -> None:
    for layer in layers:
        for parameter in layer.parameters():
            nn.init.uniform_(parameter, -(size**-0.5), size**-0.5)


class LSTM(nn.Module):
    """A one-layer, left-to-right LSTM."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.from_input = Linear(input_size, 4 * size)
        self.from_hidden = Linear(size, 4 * size, bias=False)
        _initialize(size, self.from_input, self.from_hidden)

    def forward(self, x: Tensor, padding: Tensor) -> tuple[Tensor, State]:
        """`batch × length × E` to `batch × length × H`, and the state after the last token."""
        inputs = self.from_input(x.transpose(0, 1))
        outputs, last = run_lstm(inputs, self.from_hidden.weight, padding)
        return outputs.transpose(0, 1).contiguous(), last


class AttentionLSTM(nn.Module):
    """A decoder with additive attention (Bahdanau et al., 2015). With s the last hidden state,

    a = softmax_j(v · tanh(W[h_j; s] + b)),    s' = LSTM([embedding; Σ a_j h_j], s)
    """

    def __init__(self, input_size: int, size: int, attention_size: int) -> None:
        super().__init__()
        self.key = Linear(size, attention_size)
        self.query = Linear(size, attention_size, bias=False)
        self.score = Linear(attention_size, 1, bias=False)
        self.from_input = Linear(input_size, 4 * size)
        self.from_context_and_hidden = Linear(2 * size, 4 * size, bias=False)
        _initialize(size, self.from_input, self.from_context_and_hidden)

    def read(self, states: Tensor, padding: Tensor) -> Source:
        keys = self.key(states)
        return Source(states.to(keys.dtype), keys, padding)

    def forward(self, x: Tensor, state: State, source: Source) -> tuple[Tensor, Tensor, State]:
        """From `batch × steps × E`: outputs `batch × steps × H`, attention
        `batch × steps × length`, and the last state. Adjacent rows may share a source."""
        batch, steps, _ = x.shape
        sentences, length, size = source.keys.shape
        gates = StepwiseLinear(
            self.from_context_and_hidden.weight, self.from_input(x.transpose(0, 1))
        )
        # v·tanh(z) is 2v·sigmoid(2z) less a constant, which the softmax ignores.
        query = StepwiseLinear(2 * self.query.weight, source.keys.new_zeros(steps, batch, size))
        keys = 2 * source.keys[:, None]
        score = (2 * self.score.weight).to(keys.dtype).expand(batch, 1, -1).contiguous()
        bias = x.new_zeros(source.padding.shape).masked_fill_(source.padding, -torch.inf)[:, None]

        outputs, attention = [], []
        for _ in range(steps):
            hidden = state.hidden.to(keys.dtype)
            match = (keys + query(hidden).view(sentences, -1, 1, size)).sigmoid_().flatten(0, 1)
            scores = score.bmm(match.transpose(1, 2)).view(sentences, -1, length)
            weights = (scores + bias).softmax(2)
            context = weights.bmm(source.states).flatten(0, 1)
            state = advance(gates(torch.cat([context, hidden], 1)), state.cell)
            outputs.append(state.hidden)
            attention.append(weights.view(batch, 1, length))
        return torch.stack(outputs, 1), torch.cat(attention, 1), state
