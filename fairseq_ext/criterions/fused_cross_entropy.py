"""`fused_cross_entropy`: fairseq's label-smoothed loss, without ever holding all the scores."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import (
    LabelSmoothedCrossEntropyCriterion,
    LabelSmoothedCrossEntropyCriterionConfig,
)
from fairseq.models.lstm import LSTMDecoder
from torch import Tensor, nn

from fairseq_ext.modules.cross_entropy import linear_cross_entropy
from fairseq_ext.modules.products import Linear


@register_criterion("fused_cross_entropy", dataclass=LabelSmoothedCrossEntropyCriterionConfig)
class FusedCrossEntropy(LabelSmoothedCrossEntropyCriterion):
    """Falls back on its parent for models and options that need the scores themselves."""

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        output_layer = _output_weights(model.decoder)
        if output_layer is None or self.report_accuracy or self.ignore_prefix_size or not reduce:
            return super().forward(model, sample, reduce)

        with _stopping_at_features(model.decoder):
            features = model(**sample["net_input"])[0]
        target = sample["target"].flatten()
        real = (target != self.padding_idx).nonzero().squeeze(1)
        loss, nll_loss = linear_cross_entropy(
            features.flatten(0, 1).index_select(0, real), *output_layer, target[real], self.eps
        )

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
    """The weight and bias of the decoder's output layer, if that is one linear map."""
    if isinstance(decoder, LSTMDecoder) and decoder.adaptive_softmax is None:
        if decoder.share_input_output_embed:
            return decoder.embed_tokens.weight, None
        return decoder.fc_out.weight, decoder.fc_out.bias
    layer: Any = getattr(decoder, "output_projection", None)
    return (layer.weight, layer.bias) if type(layer) in (nn.Linear, Linear) else None


@contextmanager
def _stopping_at_features(decoder: Any) -> Iterator[None]:
    """Not every model takes `features_only`, and distributed training must see the model's
    own `forward` called."""
    decoder.output_layer = lambda features: features
    try:
        yield
    finally:
        del decoder.output_layer
