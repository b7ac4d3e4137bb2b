"""Two more ways to give a Transformer its source's tree, as a `--user-dir` for `trial.sh`.

Give it data with trees, `--task dependency_translation`, and one of these:

--arch tree_bias        half of the heads in each encoder layer learn a bias for each kinship
--arch tree_supervised  with `--criterion tree_supervised`, one head learns to attend to each
                        word's head (Deguchi et al., 2019)
"""

from argparse import Namespace
from typing import Any

import torch
from fairseq.criterions import register_criterion
from fairseq.data import Dictionary
from fairseq.models import register_model, register_model_architecture
from torch import Tensor, nn

from fairseq_ext import register
from fairseq_ext.criterions.fused_cross_entropy import FusedCrossEntropy, FusedCrossEntropyConfig
from fairseq_ext.models import dependency_transformer as base
from fairseq_ext.modules.packing import Packing

register()

_HEAD, _CHILD = 1, 2
_FIRST_BIAS = 2.0  # of one attention head towards a word's head, and of another to its children
_SUPERVISED_LAYER, _SUPERVISION = -2, 0.5


def kinships(links: Tensor) -> Tensor:
    """Say what the word at each key is to the word at each query, as `batch × length × length`.

    From 1, it is its head, child, self, sibling, grandparent or grandchild. 0 is none of those.
    """
    word, parent = (links + torch.arange(links.size(1), device=links.device)[:, None]).unbind(2)
    grandparent = parent.gather(1, parent)
    matches = [(parent, word), (word, parent), (word, word), (parent, parent)]
    matches += [(grandparent, word), (word, grandparent)]
    kinds = word.new_zeros(*word.shape, word.size(1))
    for kind, (of_query, of_key) in reversed(list(enumerate(matches, 1))):
        kinds[of_query[:, :, None] == of_key[:, None]] = kind
    return kinds


class _Encoder(base.Encoder):
    """Keeps the batch's kinships for hooks on its layers, and leaves their scores unscaled."""

    def score_weights(self, packing: Packing, **inputs: Any) -> dict[int, Tensor]:
        padding = 0, 0, 0, packing.width - packing.length
        self.kinships = kinships(nn.functional.pad(inputs["src_trees"], padding))
        self.is_real = packing.padding_bias.flatten(1) == 0
        return {}


class _BiasedEncoder(_Encoder):
    def __init__(self, args: Namespace, dictionary: Dictionary, embedding: nn.Embedding) -> None:
        super().__init__(args, dictionary, embedding)
        self.biases = nn.ParameterList()
        for layer in self.layers:
            biases = torch.zeros(7, args.encoder_attention_heads // 2)
            biases[_HEAD, 0] = biases[_CHILD, 1] = _FIRST_BIAS
            self.biases.append(biases)
            layer.self_attn.register_forward_pre_hook(self._add_bias)

    def _add_bias(self, attention: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        biases = self.biases[[layer.self_attn for layer in self.layers].index(attention)]
        biases = nn.functional.pad(biases, (0, biases.size(1)))
        added = nn.functional.one_hot(self.kinships, len(biases)).to(biases) @ biases
        *heads, padding_bias, score_weights = inputs
        return *heads, padding_bias + added.permute(0, 3, 1, 2), score_weights


class _SupervisedEncoder(_Encoder):
    def __init__(self, args: Namespace, dictionary: Dictionary, embedding: nn.Embedding) -> None:
        super().__init__(args, dictionary, embedding)
        self.layers[_SUPERVISED_LAYER].self_attn.register_forward_hook(self._judge)

    def _judge(self, attention: nn.Module, inputs: Any, outputs: tuple[Tensor, Tensor]) -> None:
        on_head = (outputs[1][:, 0] * (self.kinships == _HEAD)).sum(2)
        self.tree_loss = -(on_head[self.is_real] + 1e-6).log().sum()


@register_model("tree_bias")
class Biased(base.DependencyTransformer):
    build_encoder = staticmethod(_BiasedEncoder)


@register_model("tree_supervised")
class Supervised(base.DependencyTransformer):
    build_encoder = staticmethod(_SupervisedEncoder)


for name in ("tree_bias", "tree_supervised"):
    register_model_architecture(name, name)(base.small_architecture)


@register_criterion("tree_supervised", dataclass=FusedCrossEntropyConfig)
class SupervisingCriterion(FusedCrossEntropy):
    """Adds the supervised head's loss to the gradient, but not to the loss that is logged."""

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> Any:
        loss, size, log = super().forward(model, sample, reduce)
        return loss + _SUPERVISION * model.encoder.tree_loss, size, log
