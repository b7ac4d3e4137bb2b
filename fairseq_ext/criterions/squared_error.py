"""`squared_error`: the loss of quality estimation, with Pearson's correlation beside it."""

from typing import Any

import torch
from fairseq import metrics
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

_SUMS = ["_n", "_x", "_y", "_xx", "_yy", "_xy"]


@register_criterion("squared_error", dataclass=FairseqDataclass)
class SquaredError(FairseqCriterion):
    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        predicted = model(**sample["net_input"])
        loss = (predicted - sample["target"]).square().sum()
        x, y = predicted.detach().double(), sample["target"].double()
        sums = torch.stack([torch.ones_like(x), x, y, x * x, y * y, x * y]).sum(1).tolist()
        log = {"loss": loss.item(), "ntokens": sample["ntokens"], "nsentences": len(x)}
        return loss, len(x), log | dict(zip(_SUMS, sums, strict=True))

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        totals = {
            name: sum(float(log.get(name, 0)) for log in logging_outputs)
            for name in ["loss", *_SUMS]
        }
        metrics.log_scalar("loss", totals["loss"] / max(totals["_n"], 1), totals["_n"], round=5)
        for name in _SUMS:
            metrics.log_scalar_sum(name, totals[name])
        metrics.log_derived("pearson", _pearson)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


def _pearson(meters: dict[str, Any]) -> float:
    """Compute the correlation over all batches from their sums. A mean of batches would differ."""
    n, x, y, xx, yy, xy = (meters[name].sum for name in _SUMS)
    spread = (n * xx - x * x) * (n * yy - y * y)
    return round((n * xy - x * y) / spread**0.5, 4) if spread > 0 else 0.0
