"""A frozen BERT or RoBERTa encoder in int8, from transformers' weights but without that library."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from fairseq_ext.modules.int8 import Int8Linear
from fairseq_ext.modules.packing import Packing

_USUAL = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}


def is_bert(settings: Mapping[str, Any], weights: Mapping[str, Tensor]) -> bool:
    """Whether `Int8Bert` computes the model that has these settings and weights."""
    return (
        settings.get("model_type") in ("bert", "roberta", "xlm-roberta")
        and all(settings.get(name, value) == value for name, value in _USUAL.items())
        and "layer_norm_eps" in settings
        and "embeddings.LayerNorm.weight" in weights  # Under a head, the names have a prefix.
    )


class Int8Bert:
    device = torch.device("cpu")

    def __init__(
        self, settings: Mapping[str, Any], weights: dict[str, Tensor], typical: list[int]
    ) -> None:
        """`typical` has the pieces of some ordinary text, to fit the integers' scales to."""
        self._settings, self._weights = settings, weights
        #: RoBERTa counts positions from after the number of its padding.
        self._start = 0 if settings["model_type"] == "bert" else settings["pad_token_id"] + 1
        self._layers = [
            [
                self._linear(*(f"{prefix}.attention.self.{x}" for x in ("query", "key", "value"))),
                self._linear(f"{prefix}.attention.output.dense"),
                self._linear(f"{prefix}.intermediate.dense"),
                self._linear(f"{prefix}.output.dense"),
            ]
            for prefix in map("encoder.layer.{}".format, range(settings["num_hidden_layers"]))
        ]
        tokens = torch.tensor([typical])
        self(tokens, torch.ones_like(tokens, dtype=torch.bool), [-1])

    @torch.no_grad()
    def __call__(self, tokens: Tensor, real: Tensor, layers: Sequence[int]) -> list[Tensor]:
        """Return `batch × length × C` after each of `layers`, where 0 is the embeddings."""
        packing, heads = Packing(real), self._settings["num_attention_heads"]
        positions = slice(self._start, self._start + tokens.size(1))
        x = self._weights["embeddings.word_embeddings.weight"][tokens].float()
        x += self._weights["embeddings.position_embeddings.weight"][positions]
        x += self._weights["embeddings.token_type_embeddings.weight"][0]
        states = [self._normalize(packing.pack(x), "embeddings")]
        for number, (project, combine, widen, narrow) in enumerate(self._layers):
            x = states[-1]
            query, key, value = packing.split_heads(project(x), 3, heads)
            attended = scaled_dot_product_attention(query, key, value, packing.padding_bias)
            x = combine(packing.merge_heads(attended)).add_(x)
            x = self._normalize(x, f"encoder.layer.{number}.attention.output")
            x = narrow(nn.functional.gelu(widen(x))).add_(x)
            states.append(self._normalize(x, f"encoder.layer.{number}.output"))
        return [packing.unpack(states[layer]) for layer in layers]

    def state_dict(self) -> dict[str, Tensor]:
        """Return the weights as they were given."""
        return self._weights

    def _linear(self, *names: str) -> Int8Linear:
        """Make one layer of several that have the same input."""
        weight, bias = (
            [self._weights[f"{name}.{part}"] for name in names] for part in ("weight", "bias")
        )
        return Int8Linear(torch.cat(weight) if len(names) > 1 else weight[0], torch.cat(bias))

    def _normalize(self, x: Tensor, name: str) -> Tensor:
        weight, bias = (self._weights[f"{name}.LayerNorm.{p}"].float() for p in ("weight", "bias"))
        return nn.functional.layer_norm(
            x, weight.shape, weight, bias, self._settings["layer_norm_eps"]
        )
