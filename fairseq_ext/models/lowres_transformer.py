"""`lowres_transformer`: fairseq's Transformer, with its flags and weights, on faster layers."""

from argparse import Namespace
from typing import Any, NamedTuple, Self

import torch
from fairseq import utils
from fairseq.data import Dictionary
from fairseq.models import register_model, register_model_architecture
from fairseq.models.transformer import (
    TransformerConfig,
    TransformerDecoderBase,
    TransformerEncoderBase,
    TransformerModel,
    base_architecture,
)
from fairseq.models.transformer.transformer_config import EncDecBaseConfig
from fairseq.tasks import FairseqTask
from torch import Tensor, nn

from fairseq_ext.compat.ctranslate2 import let_converter_read
from fairseq_ext.errors import InputError
from fairseq_ext.modules.dropout import Dropout
from fairseq_ext.modules.packing import Layout, NewestTokens, Packing
from fairseq_ext.modules.precision import product_dtype
from fairseq_ext.modules.products import linear
from fairseq_ext.modules.transformer import DecoderLayer, EncoderLayer, LayerShape

_UNSUPPORTED = [
    "adaptive_softmax_cutoff",
    "base_layers",
    "checkpoint_activations",
    "cross_self_attention",
    "decoder_layerdrop",
    "no_cross_attention",
    "quant_noise_pq",
]


class Encoded(NamedTuple):
    states: Tensor  # rows × C
    packing: Packing
    #: In a search, the sentence that each hypothesis translates.
    sentences: Tensor | None = None


def _shape(cfg: TransformerConfig, side: EncDecBaseConfig) -> LayerShape:
    if side.embed_dim % side.attention_heads:
        raise InputError(f"{side.attention_heads} heads don't divide a width of {side.embed_dim}")
    relu = cfg.activation_fn == "relu"
    return LayerShape(
        side.embed_dim,
        side.ffn_embed_dim,
        side.attention_heads,
        side.normalize_before,
        torch.relu_ if relu else utils.get_activation_fn(cfg.activation_fn),
        cfg.dropout,
        cfg.attention_dropout,
        cfg.activation_dropout or cfg.relu_dropout,
    )


def _embed(side: Any, tokens: Tensor, layout: Layout, **position_options: Any) -> Tensor:
    """Embed tokens and positions as the input of an encoder or decoder, `rows × C`."""
    x = side.embed_scale * side.embed_tokens(tokens[:, -1:] if position_options else tokens)
    if side.embed_positions is not None:
        x = x + side.embed_positions(tokens, **position_options)
    x = layout.pack(x.to(product_dtype(x)))
    if side.layernorm_embedding is not None:
        x = side.layernorm_embedding(x)
    return side.dropout_module(x)


class Encoder(TransformerEncoderBase):
    def __init__(self, cfg: TransformerConfig, dictionary: Dictionary, embedding: nn.Embedding):
        super().__init__(cfg, dictionary, embedding)
        self.dropout_module = Dropout(cfg.dropout)

    def build_encoder_layer(self, cfg: TransformerConfig) -> EncoderLayer:
        return EncoderLayer(_shape(cfg, cfg.encoder))

    def forward(self, src_tokens: Tensor, **inputs: Any) -> Encoded:
        packing = Packing(src_tokens != self.padding_idx)
        x = _embed(self, src_tokens, packing)
        weights = self.score_weights(packing, **inputs)
        for index, layer in enumerate(self.layers):
            x = layer(x, packing, weights.get(index))
        return Encoded(x if self.layer_norm is None else self.layer_norm(x), packing)

    def score_weights(self, packing: Packing, **inputs: Any) -> dict[int, Tensor]:
        """Return factors for the attention scores, by layer. A plain Transformer has none."""
        return {}

    def reorder_encoder_out(self, encoded: Encoded, order: Tensor) -> Encoded:
        sentences = order if encoded.sentences is None else encoded.sentences[order]
        return encoded._replace(sentences=sentences)

    def upgrade_state_dict_named(self, state: dict[str, Tensor], name: str) -> None:
        """Do nothing. fairseq's version looks for old formats that these layers never had."""


class Decoder(TransformerDecoderBase):
    def __init__(self, cfg: TransformerConfig, dictionary: Dictionary, embedding: nn.Embedding):
        super().__init__(cfg, dictionary, embedding)
        self.dropout_module = Dropout(cfg.dropout)

    def build_decoder_layer(self, cfg: TransformerConfig, no_encoder_attn: bool) -> DecoderLayer:
        return DecoderLayer(_shape(cfg, cfg.decoder), cfg.encoder.embed_dim)

    def extract_features(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Encoded,
        incremental_state: dict[str, Any] | None = None,
        **unused: Any,
    ) -> tuple[Tensor, dict[str, list[Tensor | None]]]:
        """Return features `batch × steps × C` and, outside training, the last layer's mean
        attention as `batch × steps × source length`."""
        memory = {} if incremental_state is None else incremental_state
        if not memory:
            self._remember_source(memory, encoder_out)
        layout: Layout
        if incremental_state is None:
            layout = Packing(prev_output_tokens != self.padding_idx)
            x = _embed(self, prev_output_tokens, layout)
        else:
            layout = NewestTokens.after(memory["past_bias"], len(memory["bias"]))
            memory["past_bias"] = layout.causal_bias.flatten(0, 2)
            x = _embed(self, prev_output_tokens, layout, incremental_state=incremental_state)

        for index, layer in enumerate(self.layers):
            x, memory["past"][index], weights = layer(
                x, layout, memory["past"][index], memory["source"][index], memory["bias"]
            )
        for last in (self.layer_norm, self.project_out_dim):
            x = x if last is None else last(x)

        features = layout.unpack(x)
        if self.training:
            return features, {"attn": [None]}
        attention = weights.mean(1).view(len(features), -1, weights.size(3))
        return features, {"attn": [attention[:, : features.size(1), : encoder_out.packing.length]]}

    def output_layer(self, features: Tensor) -> Tensor:
        return linear(features, self.output_projection.weight)

    # `SharedSourceGenerator` never moves keys, but only the rows of the bias that hides them.

    def keep_sentences(self, memory: dict[str, Any], order: Tensor) -> None:
        _select(memory, order, "source", "past")
        memory["bias"] = memory["bias"][order]

    def keep_hypotheses(self, memory: dict[str, Any], order: Tensor) -> None:
        memory["past_bias"] = memory["past_bias"].index_select(0, order)

    def reorder_incremental_state_scripting(self, memory: dict[str, Any], order: Tensor) -> None:
        """Reorder the memory for fairseq's own search, which treats each hypothesis as a
        sentence."""
        self.keep_hypotheses(memory, order)
        if len(order) == len(memory["bias"]):  # No sentence has finished.
            _select(memory, order, "past")
        else:
            self.keep_sentences(memory, order)

    def _remember_source(self, memory: dict[str, Any], encoded: Encoded) -> None:
        states, packing, sentences = encoded
        memory["source"] = [layer.remember_source(states, packing) for layer in self.layers]
        memory["bias"] = packing.padding_bias
        if sentences is not None:
            _select(memory, sentences, "source")
            memory["bias"] = memory["bias"][sentences]
        memory["past"] = [None] * len(self.layers)
        memory["past_bias"] = memory["bias"].new_empty(len(memory["bias"]), 0)


def _select(memory: dict[str, Any], order: Tensor, *names: str) -> None:
    for name in names:
        memory[name] = [remembered.select(order) for remembered in memory[name]]


@register_model("lowres_transformer")
class LowResourceTransformer(TransformerModel):
    @classmethod
    def build_model(cls, args: Namespace, task: FairseqTask) -> Self:
        for name in _UNSUPPORTED:
            if getattr(args, name, None):
                flag = "--" + name.replace("_", "-")
                raise InputError(f"lowres_transformer has no {flag}; --arch transformer does")
        return super().build_model(args, task)

    @classmethod
    def build_encoder(cls, args: Any, dictionary: Dictionary, embedding: nn.Embedding) -> Encoder:
        return Encoder(TransformerConfig.from_namespace(args), dictionary, embedding)

    @classmethod
    def build_decoder(cls, args: Any, dictionary: Dictionary, embedding: nn.Embedding) -> Decoder:
        return Decoder(TransformerConfig.from_namespace(args), dictionary, embedding)


@register_model_architecture("lowres_transformer", "lowres_transformer")
def small_architecture(args: Namespace) -> None:
    """Default to 3+3 layers of width 256 with 4 heads, and otherwise to fairseq's settings."""
    defaults = {"encoder_embed_dim": 256, "encoder_ffn_embed_dim": 1024}
    for side in ("encoder", "decoder"):
        defaults |= {f"{side}_layers": 3, f"{side}_attention_heads": 4}
    for name, value in defaults.items():
        setattr(args, name, getattr(args, name, value))
    base_architecture(args)


let_converter_read("lowres_transformer")
