"""`fused_cross_entropy`: fairseq's label-smoothed loss, without ever holding all the scores."""

from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import (
    LabelSmoothedCrossEntropyCriterion,
    LabelSmoothedCrossEntropyCriterionConfig,
)
from fairseq.models.lstm import LSTMDecoder
from fairseq.tasks import FairseqTask
from torch import Tensor, nn

from fairseq_ext.compat.fairseq import stopping_at_features
from fairseq_ext.errors import InputError
from fairseq_ext.modules.cross_entropy import linear_cross_entropy
from fairseq_ext.modules.products import Linear


@dataclass
class FusedCrossEntropyConfig(LabelSmoothedCrossEntropyCriterionConfig):
    r_drop: float = field(
        default=0.0,
        metadata={"help": "run each batch twice, and make the runs agree with this weight"},
    )


@register_criterion("fused_cross_entropy", dataclass=FusedCrossEntropyConfig)
class FusedCrossEntropy(LabelSmoothedCrossEntropyCriterion):
    """Computes the output layer and the loss together, a chunk of tokens at a time.

    It falls back on its parent for models and options that need the scores themselves.

    `--r-drop` is after Liang et al. (2021). Each run takes the other's distribution as a fixed
    target, which near agreement gives the gradient of their symmetric divergence.
    """

    def __init__(
        self,
        task: FairseqTask,
        sentence_avg: bool,
        label_smoothing: float,
        ignore_prefix_size: int = 0,
        report_accuracy: bool = False,
        r_drop: float = 0.0,
    ) -> None:
        super().__init__(task, sentence_avg, label_smoothing, ignore_prefix_size, report_accuracy)
        self._r_drop = r_drop

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        output_layer = _output_weights(model.decoder)
        r_drop = self._r_drop if model.training else 0.0
        if output_layer is None or self.report_accuracy or self.ignore_prefix_size or not reduce:
            if r_drop:
                raise InputError("--r-drop can't be used with this output layer or these options")
            return super().forward(model, sample, reduce)

        runs = 2 if r_drop else 1
        inputs = {name: x.repeat_interleave(runs, 0) for name, x in sample["net_input"].items()}
        with stopping_at_features(model.decoder):
            features = model(**inputs)[0]
        # The rows of each real token's runs, side by side.
        target = sample["target"]
        real = target != self.padding_idx
        rows = torch.arange(runs * target.numel(), device=target.device)
        rows = rows.view(len(target), runs, -1).transpose(1, 2)[real].flatten()
        losses = linear_cross_entropy(
            features.flatten(0, 1).index_select(0, rows),
            *output_layer,
            target[real].repeat_interleave(runs),
            self.eps,
            r_drop,
        )
        loss, nll_loss = (total / runs for total in losses)

        sentences = len(sample["target"])
        sample_size = sentences if self.sentence_avg else sample["ntokens"]
        log = {
            "loss": loss.detach(),
            "nll_loss": nll_loss,
            "ntokens": sample["ntokens"],
            "nsentences": sentences,
            "sample_size": sample_size,
        }
        return loss, sample_size, log


def _output_weights(decoder: Any) -> tuple[Tensor, Tensor | None] | None:
    """Return the weight and bias of the decoder's output layer, if that is one linear map."""
    if hasattr(decoder, "output_weights"):
        return decoder.output_weights()
    if isinstance(decoder, LSTMDecoder) and decoder.adaptive_softmax is None:
        if decoder.share_input_output_embed:
            return decoder.embed_tokens.weight, None
        return decoder.fc_out.weight, decoder.fc_out.bias
    layer: Any = getattr(decoder, "output_projection", None)
    return (layer.weight, layer.bias) if type(layer) in (nn.Linear, Linear) else None
