"""`pretrained_transformer`: transformers' own layers, frozen, with adapters to train."""

import re
from argparse import ArgumentParser, Namespace
from typing import Any, NamedTuple, Self

import torch
from fairseq.data import Dictionary
from fairseq.models import (
    FairseqEncoder,
    FairseqEncoderDecoderModel,
    FairseqIncrementalDecoder,
    register_model,
    register_model_architecture,
)
from torch import Tensor, nn

from fairseq_ext.errors import InputError
from fairseq_ext.modules.adapters import AdaptedLinear, GrownTable, freeze
from fairseq_ext.modules.products import linear
from fairseq_ext.text.codec import PAD

#: transformers' dropout is off, because ours is several times faster on a CPU.
_NO_DROPOUT = dict.fromkeys(
    (
        *("dropout", "dropout_rate", "attention_dropout", "activation_dropout"),
        *("encoder_layerdrop", "decoder_layerdrop"),
    ),
    0.0,
)
_LAST_IN_A_BLOCK = ("out_proj", "fc2", "o", "wo")


class Encoded(NamedTuple):
    states: Tensor  # batch × length × C
    real: Tensor  # batch × length


class Encoder(FairseqEncoder):
    def __init__(self, dictionary: Dictionary, stack: nn.Module, positions: int) -> None:
        super().__init__(dictionary)
        self.stack = stack
        self._positions = positions

    def forward(self, src_tokens: Tensor, **unused: Any) -> Encoded:
        # Marian counts positions from the first column, so padding must come last.
        tokens = src_tokens.gather(1, (src_tokens == PAD).argsort(dim=1, stable=True))
        real = tokens != PAD
        return Encoded(self.stack(input_ids=tokens, attention_mask=real).last_hidden_state, real)

    def reorder_encoder_out(self, encoded: Encoded, order: Tensor) -> Encoded:
        return Encoded(*(part.index_select(0, order) for part in encoded))

    def max_positions(self) -> int:
        return self._positions


class Decoder(FairseqIncrementalDecoder):
    """Runs transformers' decoder for fairseq.

    fairseq begins a translation with `</s>`. In its place the layers read the model's own start
    and the target's language code, which is therefore neither predicted nor printed.
    """

    bias: Tensor | None

    def __init__(
        self, dictionary: Dictionary, network: Any, table: GrownTable, prefix: list[str]
    ) -> None:
        super().__init__(dictionary)
        config = network.config
        self.stack, self.table = network.get_decoder(), table
        bias = getattr(network, "final_logits_bias", None)
        self.register_buffer("bias", None if bias is None else bias[0], persistent=False)
        self._start = [config.decoder_start_token_id, *map(dictionary.index, prefix)]
        is_scaled = config.model_type == "t5" and config.scale_decoder_outputs
        self._scale = config.d_model**-0.5 if is_scaled else 1.0
        self._positions = _positions(config) - len(self._start)

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Encoded,
        incremental_state: dict[str, Any] | None = None,
        **unused: Any,
    ) -> tuple[Tensor, dict[str, list[None]]]:
        start = prev_output_tokens.new_tensor(self._start).expand(len(prev_output_tokens), -1)
        tokens = torch.cat([start, prev_output_tokens[:, 1:]], 1)
        cache = incremental_state.get("cache") if incremental_state else None
        result = self.stack(
            input_ids=tokens if cache is None else tokens[:, -1:],
            encoder_hidden_states=encoder_out.states,
            encoder_attention_mask=encoder_out.real,
            cache=cache,
            use_cache=incremental_state is not None,
        )
        if incremental_state is not None:
            incremental_state["cache"] = result.cache
        features = result.last_hidden_state[:, -prev_output_tokens.size(1) :] * self._scale
        return self.output_layer(features), {"attn": [None]}

    def output_weights(self) -> tuple[Tensor, Tensor | None]:
        return self.table.weight, self.bias

    def output_layer(self, features: Tensor) -> Tensor:
        return linear(features, *self.output_weights())

    def reorder_incremental_state_scripting(self, memory: dict[str, Any], order: Tensor) -> None:
        cache = memory["cache"]
        has_lost_sentences = len(order) != len(cache.self_attention_cache.layers[0].keys)
        (cache if has_lost_sentences else cache.self_attention_cache).reorder_cache(order)

    def max_positions(self) -> int:
        return self._positions


def _positions(config: Any) -> int:
    return getattr(config, "max_position_embeddings", 1024)  # T5's positions are relative.


@register_model("pretrained_transformer")
class PretrainedTransformer(FairseqEncoderDecoderModel):
    """Adds adapters to the frozen network in a data folder of `pretrained_translation`."""

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        parser.add_argument("--adapter-rank", type=int, help="of each linear layer's adapter")
        parser.add_argument(
            "--frozen-layers", type=int, help="the encoder's lowest layers, which get no adapters"
        )
        parser.add_argument("--dropout", type=float, help="of each block's output")

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> Self:
        from fairseq_ext.pretrained.network import load_network

        default_architecture(args)
        if not hasattr(task, "origin"):
            raise InputError("pretrained_transformer needs --task pretrained_translation")
        if args.adapter_rank < 0:
            raise InputError("--adapter-rank can't be negative")
        network = load_network(task.codec.folder, _NO_DROPOUT)
        stacks = network.get_encoder(), network.get_decoder()
        embedding, head = stacks[0].embed_tokens, network.lm_head
        is_tied = embedding.weight is head.weight
        freeze(network)
        scale = getattr(embedding, "embed_scale", 1.0)
        table = GrownTable(embedding.weight, task.origin.new_pieces, scale)
        for stack, frozen in zip(stacks, (args.frozen_layers, 0), strict=True):
            stack.embed_tokens = table
            for name in [n for n, part in stack.named_modules() if isinstance(part, nn.Linear)]:
                depth = int(re.findall(r"\d+", name)[0])
                rank = 0 if depth < frozen else args.adapter_rank
                dropout = args.dropout if name.rpartition(".")[2] in _LAST_IN_A_BLOCK else 0.0
                layer = AdaptedLinear(stack.get_submodule(name), rank, dropout, task.frozen_dtype)
                stack.set_submodule(name, layer)
        output = table if is_tied else GrownTable(head.weight, task.origin.new_pieces)
        return cls(
            Encoder(task.source_dictionary, stacks[0], _positions(network.config)),
            Decoder(task.target_dictionary, network, output, task.origin.target_prefix),
        )

    @torch.no_grad()
    def merge_into(self, network: Any, share: float = 1.0) -> None:
        """Add what has been trained to the weights of the network that this was built from."""
        stacks = network.get_encoder(), network.get_decoder()
        for side, stack in zip((self.encoder, self.decoder), stacks, strict=True):
            for name, part in side.stack.named_modules():
                if isinstance(part, AdaptedLinear) and part.rank:
                    stack.get_submodule(name).weight.add_(part.change(), alpha=share)
        tables = {
            stacks[0].embed_tokens.weight: self.encoder.stack.embed_tokens,
            network.lm_head.weight: self.decoder.table,  # If they are tied, the same entry.
        }
        for weight, table in tables.items():
            if table.added is not None:
                weight[-len(table.added) :] += share * table.change()


@register_model_architecture("pretrained_transformer", "pretrained_transformer")
def default_architecture(args: Namespace) -> None:
    for name, value in {"adapter_rank": 32, "frozen_layers": 0, "dropout": 0.1}.items():
        setattr(args, name, getattr(args, name, value))
