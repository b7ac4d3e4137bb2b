"""The output layer and label-smoothed cross-entropy as one operation.

Scores over the vocabulary are the largest tensor in training. Here they exist for one
chunk of tokens at a time, and turn into their own gradient in place.
"""

from typing import Any

import torch
from torch import Tensor

from fairseq_ext.modules.precision import product_dtype, round_up

_CHUNK_SCORES = 1 << 22
_FEWEST_CHUNK_ROWS = 512  # Each chunk costs a pass over the weight's gradient.


def linear_cross_entropy(
    features: Tensor, weight: Tensor, bias: Tensor | None, target: Tensor, smoothing: float
) -> tuple[Tensor, Tensor]:
    """Summed loss, and the same without smoothing, for `tokens × C` features and a `V × C` weight.

    As in fairseq, the target gets probability 1 - smoothing and the other V - 1 share the rest.
    """
    dtype = product_dtype(features)
    wants_gradient = torch.is_grad_enabled()
    with torch.autocast(features.device.type, enabled=False):
        return _LinearCrossEntropy.apply(
            features.to(dtype), weight, bias, target, smoothing, wants_gradient
        )


class _LinearCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        features: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        target: Tensor,
        smoothing: float,
        wants_gradient: bool,
    ) -> tuple[Tensor, Tensor]:
        vocabulary = len(weight)
        other = smoothing / (vocabulary - 1)
        exact = torch.promote_types(weight.dtype, torch.float32)
        low_weight = weight.to(features.dtype)
        low_bias = None if bias is None else bias.to(features.dtype)
        feature_gradient = torch.empty_like(features)
        weight_gradient = torch.zeros_like(weight, dtype=exact)
        bias_gradient = weight.new_zeros(vocabulary, dtype=exact)
        nll, smoothed = weight.new_zeros(2, dtype=exact)

        chunks = -(-len(target) // max(_CHUNK_SCORES // vocabulary, _FEWEST_CHUNK_ROWS))
        rows = round_up(-(-len(target) // chunks), 32)
        for start in range(0, len(target), rows):
            wanted = target[start : start + rows, None]
            real = len(wanted)
            x = torch.nn.functional.pad(features[start : start + real], (0, 0, 0, rows - real))
            scores = torch.nn.functional.linear(x, low_weight, low_bias)

            # log Z is the top score less the log of its probability, which can't underflow.
            p = scores[:real]
            target_score = p.gather(1, wanted).squeeze(1).to(exact)
            top_score, score_sum = p.amax(1).to(exact), p.sum(1).to(exact)
            torch.softmax(p, 1, out=p)
            log_z = top_score - p.amax(1).to(exact).log()
            nll = nll + (log_z - target_score).sum()
            smoothed = smoothed + (vocabulary * log_z - score_sum).sum()
            if not wants_gradient:
                continue

            p.sub_(other).scatter_(1, wanted, p.gather(1, wanted) - (1 - smoothing - other))
            feature_gradient[start : start + real] = (scores @ low_weight)[:real]
            weight_gradient += (scores.T @ x).to(exact)  # The spare rows of x are zero.
            if bias is not None:
                bias_gradient += p.sum(0)

        ctx.gradients = feature_gradient, weight_gradient, None if bias is None else bias_gradient
        ctx.mark_non_differentiable(nll)
        return (1 - smoothing - other) * nll + other * smoothed, nll

    @staticmethod
    def backward(ctx: Any, scale: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        gradients = (None if gradient is None else gradient * scale for gradient in ctx.gradients)
        return *gradients, None, None, None
