"""Faster training for fairseq's own architectures. Their weights and results stay the same."""

from typing import Any

import torch
from fairseq.models.lstm import LSTMDecoder, LSTMEncoder, LSTMModel
from fairseq.modules import FairseqDropout
from torch import Tensor, nn
from torch.nn.functional import linear

from fairseq_ext.compat.fairseq import specialize
from fairseq_ext.modules.dropout import Dropout
from fairseq_ext.modules.precision import product_dtype
from fairseq_ext.modules.stepwise import State, StepwiseLinear, advance, run_lstm, tanh


def accelerate(model: Any) -> nn.Module:
    """Give any model our dropout, and `--arch lstm` our time loops."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, FairseqDropout):
                setattr(module, name, Dropout(child.p))
    if type(model) is LSTMModel:
        if not model.encoder.bidirectional:
            specialize(model.encoder, _Encoder)
        if model.decoder.attention is not None and not model.decoder.residuals:
            specialize(model.decoder, _Decoder)
    return model


class _Encoder(LSTMEncoder):
    def forward(self, src_tokens: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
        if not self.training:
            return super().forward(src_tokens, *args, **kwargs)
        padding = src_tokens == self.padding_idx
        x = self.dropout_in_module(self.embed_tokens(src_tokens.T))
        last = []
        for from_input, from_hidden, bias, other_bias in self.lstm.all_weights:
            x, state = run_lstm(linear(x, from_input, bias + other_bias), from_hidden, padding)
            x = self.dropout_out_module(x)
            last.append(state)
        return x, *map(torch.stack, zip(*last, strict=True)), padding.T


class _Decoder(LSTMDecoder):
    """Global attention with input feeding (Luong et al., 2015)."""

    def extract_features(
        self, prev_output_tokens: Tensor, encoder_out: Any = None, incremental_state: Any = None
    ) -> tuple[Tensor, Tensor | None]:
        if not self.training or incremental_state is not None:
            return super().extract_features(prev_output_tokens, encoder_out, incremental_state)
        source, hiddens, cells, padding = encoder_out[:4]
        if self.encoder_hidden_proj is not None:
            hiddens, cells = self.encoder_hidden_proj(hiddens), self.encoder_cell_proj(cells)
        states = list(map(State, hiddens, cells.to(source.dtype), strict=True))
        bias = torch.zeros_like(source[..., 0]).masked_fill_(padding, -torch.inf).T[:, None]
        source = source.transpose(0, 1).to(product_dtype(source)).contiguous()
        keys = source @ self.attention.input_proj.weight

        x = self.dropout_in_module(self.embed_tokens(prev_output_tokens.T))
        layers = self._stepwise_layers(x)
        steps, batch, _ = x.shape
        combine = StepwiseLinear(
            self.attention.output_proj.weight, source.new_zeros(steps, batch, self.hidden_size)
        )
        outputs = [x.new_zeros(batch, self.hidden_size)]
        for _ in range(steps):
            below = outputs[-1]
            for index, gates in enumerate(layers):
                if index:
                    below = self.dropout_out_module(below)
                hidden, cell = states[index]
                states[index] = advance(gates(torch.cat([below, hidden], 1)), cell)
                below = states[index].hidden
            top = below.to(source.dtype)
            weights = (top[:, None].bmm(keys.transpose(1, 2)) + bias).softmax(2)
            context = weights.bmm(source).squeeze(1)
            combined = combine(torch.cat([context, top], 1)).to(x.dtype)
            outputs.append(self.dropout_out_module(tanh(combined)))

        x = torch.stack(outputs[1:], 1)
        if hasattr(self, "additional_fc") and self.adaptive_softmax is None:
            x = self.dropout_out_module(self.additional_fc(x))
        return x, None

    def _stepwise_layers(self, embedded: Tensor) -> list[StepwiseLinear]:
        """Build each layer's map from [its input; its last hidden state] to its gates."""
        steps, batch, size = embedded.shape
        layers: list[StepwiseLinear] = []
        for cell in self.layers:
            bias, from_below = cell.bias_ih + cell.bias_hh, cell.weight_ih
            if layers:
                offsets = bias.to(product_dtype(bias)).expand(steps, batch, -1)
            else:
                offsets = linear(embedded, from_below[:, :size], bias)
                from_below = from_below[:, size:]
            layers.append(StepwiseLinear(torch.cat([from_below, cell.weight_hh], 1), offsets))
        return layers
