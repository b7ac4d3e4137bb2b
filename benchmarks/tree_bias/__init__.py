"""A Transformer in which half of each encoder layer's heads learn a bias for each kinship.

It is a `--user-dir` for `trial.sh`. Give that data with trees, and
`--task dependency_translation --arch tree_bias`.
"""

from argparse import Namespace
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import register_model, register_model_architecture
from torch import Tensor, nn

from fairseq_ext import register
from fairseq_ext.models import dependency_transformer as base
from fairseq_ext.modules.dependency import same, words_and_heads
from fairseq_ext.modules.packing import Packing

register()

_HEAD, _CHILD = 1, 2
_FIRST_BIAS = 2.0  # of one attention head towards a word's head, and of another to its children


def kinships(links: Tensor) -> Tensor:
    """Say what the word at each key is to the word at each query, as `batch × length × length`.

    From 1, it is its head, child, self, sibling, grandparent or grandchild. 0 is none of those.
    """
    word, parent = words_and_heads(links)
    grandparent = parent.gather(1, parent)
    matches = [(parent, word), (word, parent), (word, word), (parent, parent)]
    matches += [(grandparent, word), (word, grandparent)]
    kinds = word.new_zeros(*word.shape, word.size(1))
    for kind, (of_query, of_key) in reversed(list(enumerate(matches, 1))):
        kinds[same(of_query, of_key)] = kind
    return kinds


class _Encoder(base.Encoder):
    def __init__(self, args: Namespace, dictionary: Dictionary, embedding: nn.Embedding) -> None:
        super().__init__(args, dictionary, embedding)
        self.biases = nn.ParameterList()
        for layer in self.layers:
            biases = torch.zeros(7, args.encoder_attention_heads // 2)
            biases[_HEAD, 0] = biases[_CHILD, 1] = _FIRST_BIAS
            self.biases.append(biases)
            layer.self_attn.register_forward_pre_hook(self._add_bias)

    def score_weights(self, packing: Packing, **inputs: Any) -> dict[int, Tensor]:
        """Keep the batch's kinships for the hooks, and leave the scores unscaled."""
        padding = 0, 0, 0, packing.width - packing.length
        self.kinships = kinships(nn.functional.pad(inputs["src_trees"], padding))
        return {}

    def _add_bias(self, attention: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        biases = self.biases[[layer.self_attn for layer in self.layers].index(attention)]
        biases = nn.functional.pad(biases, (0, biases.size(1)))
        added = nn.functional.one_hot(self.kinships, len(biases)).to(biases) @ biases
        *heads, padding_bias, score_weights = inputs
        return *heads, padding_bias + added.permute(0, 3, 1, 2), score_weights


@register_model("tree_bias")
class Biased(base.DependencyTransformer):
    build_encoder = staticmethod(_Encoder)


register_model_architecture("tree_bias", "tree_bias")(base.small_architecture)
