"""A Transformer in which one attention head learns to find each word's head (Deguchi et al., 2019).

It is a `--user-dir` for `trial.sh`. Give that data with trees, and
`--task dependency_translation --arch supervised_head --criterion supervised_head`.
"""

from argparse import Namespace
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.data import Dictionary
from fairseq.models import register_model, register_model_architecture
from fairseq.models.transformer import TransformerConfig
from torch import Tensor, nn

from fairseq_ext import register
from fairseq_ext.criterions.fused_cross_entropy import FusedCrossEntropy, FusedCrossEntropyConfig
from fairseq_ext.models import lowres_transformer
from fairseq_ext.models.tree_reader import TreeReader, padded_links
from fairseq_ext.modules.dependency import Kinship, kinships
from fairseq_ext.modules.packing import Packing
from fairseq_ext.modules.transformer import ScoreChange

register()

_LAYER, _WEIGHT = -2, 0.5


class _Encoder(lowres_transformer.Encoder):
    def __init__(self, args: Namespace, dictionary: Dictionary, embedding: nn.Embedding) -> None:
        super().__init__(TransformerConfig.from_namespace(args), dictionary, embedding)
        self.layers[_LAYER].self_attn.register_forward_hook(self._judge)

    def score_changes(self, packing: Packing, **inputs: Tensor) -> dict[int, ScoreChange]:
        """Keep the batch's trees for the hook, and change no score."""
        self.is_head = kinships(padded_links(packing, inputs["src_trees"])) == Kinship.HEAD
        self.is_real = packing.padding_bias.flatten(1) == 0
        return {}

    def _judge(self, attention: nn.Module, inputs: Any, outputs: tuple[Tensor, Tensor]) -> None:
        on_head = (outputs[1][:, 0] * self.is_head).sum(2)
        self.tree_loss = -(on_head[self.is_real] + 1e-6).log().sum()


@register_model("supervised_head")
class SupervisedHead(TreeReader):
    build_encoder = staticmethod(_Encoder)


register_model_architecture("supervised_head", "supervised_head")(
    lowres_transformer.small_architecture
)


@register_criterion("supervised_head", dataclass=FusedCrossEntropyConfig)
class SupervisingCriterion(FusedCrossEntropy):
    """Adds the supervised head's loss to the gradient, but not to the loss that is logged."""

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> Any:
        loss, size, log = super().forward(model, sample, reduce)
        return loss + _WEIGHT * model.encoder.tree_loss, size, log
