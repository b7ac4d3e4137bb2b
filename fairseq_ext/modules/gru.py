"""GRU encoders and decoders without attention (Cho et al., 2014)."""

import torch
from torch import Tensor, nn

from fairseq_ext.modules.dropout import Dropout
from fairseq_ext.modules.stepwise import StepwiseLinear, tanh
from fairseq_ext.text.codec import PAD


class GRU(nn.GRUCell):
    """torch's cell and weights, run over a sequence in our faster loop."""

    def run(self, x: Tensor, state: Tensor | None = None, padding: Tensor | None = None) -> Tensor:
        """Map `batch × length × E` to states `length × batch × H`. Padding leaves a state as it
        was."""
        size = self.hidden_size
        inputs = nn.functional.linear(x.transpose(0, 1), self.weight_ih, self.bias_ih)
        gate_inputs, candidate_inputs = inputs.split([2 * size, size], 2)
        offsets = nn.functional.pad(gate_inputs, (0, size)) + self.bias_hh.to(inputs.dtype)
        recurrent = StepwiseLinear(self.weight_hh, offsets)
        hidden = x.new_zeros(len(x), size) if state is None else state
        padded = () if padding is None else padding.T[..., None].unbind()
        skips = {step: rows for step, rows in enumerate(padded) if rows.any()}
        outputs = []
        for step, from_input in enumerate(candidate_inputs.to(hidden.dtype).unbind()):
            gates, from_hidden = recurrent(hidden).to(hidden.dtype).split([2 * size, size], 1)
            reset, keep = gates.sigmoid().chunk(2, 1)
            new = tanh(from_input.addcmul(reset, from_hidden)).lerp(hidden, keep)
            hidden = hidden.where(skips[step], new) if step in skips else new
            outputs.append(hidden)
        return torch.stack(outputs)


class SentenceEncoder(nn.Module):
    def __init__(self, embedding: nn.Embedding, size: int, dropout: float) -> None:
        super().__init__()
        self.embedding = embedding
        self.dropout = Dropout(dropout)
        self.gru = GRU(embedding.embedding_dim, size)
        # A gate that starts mostly shut lets the first words reach the last state.
        nn.init.constant_(self.gru.bias_hh[size : 2 * size], 2)

    def forward(self, tokens: Tensor, mean: bool = False) -> Tensor:
        """Return the state after the last token, `batch × H`, or the `mean` of the embeddings."""
        x, padding = self.embedding(tokens), tokens == PAD
        if mean:
            return x.masked_fill(padding[..., None], 0).sum(1) / (~padding).sum(1, keepdim=True)
        return self.gru.run(self.dropout(x), padding=padding)[-1]
