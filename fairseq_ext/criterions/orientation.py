"""`orientation`: cross-entropy in each direction that an example has a label for."""

import math
from typing import Any

from fairseq import metrics
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor


@register_criterion("orientation", dataclass=FairseqDataclass)
class OrientationCriterion(FairseqCriterion):
    def __init__(self, task: Any) -> None:
        super(FairseqCriterion, self).__init__()  # fairseq's own would look for a dictionary

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        log_probabilities, labels = model(**sample["net_input"]), sample["target"]
        loss = -(labels * log_probabilities).sum()
        size = round(labels.sum().item())
        log = {
            "loss": loss.detach(),
            "correct": labels.gather(2, log_probabilities.argmax(2, keepdim=True)).sum(),
            "sample_size": size,
            "ntokens": len(labels),
            "nsentences": len(labels),
        }
        return loss, size, log

    @staticmethod
    def reduce_metrics(logs: list[dict[str, Any]]) -> None:
        loss, correct, size = (
            sum(log.get(name, 0) for log in logs) for name in ("loss", "correct", "sample_size")
        )
        metrics.log_scalar("loss", loss / size / math.log(2), size, round=4)
        metrics.log_scalar("accuracy", 100 * correct / size, size, round=2)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
