"""`supervised_head`: one attention head of the encoder learns to find each word's head in the
source's dependency tree (Strubell et al., 2018; for translation, Deguchi et al., 2019).

Only training reads the trees. The model is a plain `lowres_transformer`, and needs no parser.
"""

from dataclasses import dataclass, field
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.tasks import FairseqTask
from torch import Tensor

from fairseq_ext.criterions.fused_cross_entropy import FusedCrossEntropy, FusedCrossEntropyConfig
from fairseq_ext.errors import InputError
from fairseq_ext.modules.dependency import head_mask
from fairseq_ext.modules.transformer import EncoderLayer

_LEAST_ATTENTION = 1e-6


@dataclass
class SupervisedHeadConfig(FusedCrossEntropyConfig):
    supervision: float = field(
        default=0.5, metadata={"help": "the weight of the supervised head's loss"}
    )


@register_criterion("supervised_head", dataclass=SupervisedHeadConfig)
class SupervisedHead(FusedCrossEntropy):
    """Teaches the first head of the encoder's last layer but one, or of its only layer.

    The loss that is logged leaves that out, so it compares with a plain model's.
    """

    def __init__(
        self,
        task: FairseqTask,
        sentence_avg: bool,
        label_smoothing: float,
        ignore_prefix_size: int = 0,
        report_accuracy: bool = False,
        r_drop: float = 0.0,
        supervision: float = 0.5,
    ) -> None:
        if not getattr(task, "supplies_trees", False):
            raise InputError("supervised_head needs --task dependency_translation")
        if not supervision >= 0:
            raise InputError("--supervision must be at least 0")
        super().__init__(
            task, sentence_avg, label_smoothing, ignore_prefix_size, report_accuracy, r_drop
        )
        self._supervision = supervision

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        inputs = dict(sample["net_input"])
        links = inputs.pop("src_trees")
        seen: list[Tensor] = []
        with _taught_layer(model).self_attn.register_forward_hook(
            lambda _module, _inputs, outputs: seen.append(outputs[1][:, 0])
        ):
            loss, size, log = super().forward(model, sample | {"net_input": inputs}, reduce)

        sentences, length = inputs["src_tokens"].shape
        # sentences × R-Drop's runs × length × length
        attention = seen[0][:, :length, :length].unflatten(0, (sentences, -1))
        on_head = (attention * head_mask(links)[:, None]).sum(3)
        surprise = -(on_head + _LEAST_ATTENTION).log().mean(1)
        real = inputs["src_tokens"] != self.task.source_dictionary.pad()
        return loss + self._supervision * surprise[real].sum(), size, log


def _taught_layer(model: Any) -> EncoderLayer:
    if model.args.arch != "lowres_transformer":
        raise InputError("supervised_head needs --arch lowres_transformer")
    return model.encoder.layers[-2:][0]
