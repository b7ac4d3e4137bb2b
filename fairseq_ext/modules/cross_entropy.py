"""The output layer and label-smoothed cross-entropy as one operation.

Scores over the vocabulary are the largest tensor in training. Here they exist for one
chunk of tokens at a time, and their gradient is used as soon as it is known.
"""

from typing import Any

import torch
from torch import Tensor

from fairseq_ext.modules.precision import product_dtype, round_up

_CHUNK_SCORES = 1 << 22
_FEWEST_CHUNK_ROWS = 512  # Each chunk costs a pass over the weight's gradient.


def linear_cross_entropy(
    features: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    target: Tensor,
    smoothing: float,
    consistency: float = 0.0,
) -> tuple[Tensor, Tensor]:
    """Return the summed loss, and the same without smoothing.

    `features` is `tokens × C` and `weight` is `V × C`.

    As in fairseq, the target gets probability 1 - smoothing and the other V - 1 share the rest.

    With `consistency`, each two adjacent rows are one token under two dropout masks, and each
    learns the other's distribution with that weight. Like weight decay, this is only in the
    gradient.
    """
    dtype = product_dtype(features)
    wants_gradient = torch.is_grad_enabled()
    with torch.autocast(features.device.type, enabled=False):
        return _LinearCrossEntropy.apply(
            features.to(dtype), weight, bias, target, smoothing, consistency, wants_gradient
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
        consistency: float,
        wants_gradient: bool,
    ) -> tuple[Tensor, Tensor]:
        """With p the softmax, e each word's share of the smoothing and c = 1 - smoothing - e,

            loss = c·nll + e·(V·log Z - Σ scores),    ∂loss/∂scores = p - c·onehot - e.

        Only p needs a pass over the scores: the terms in e are linear, and come from sums of
        the features and of the weight.
        """
        vocabulary = len(weight)
        share = smoothing / (vocabulary - 1)
        confidence = 1 - smoothing - share
        exact = torch.promote_types(weight.dtype, torch.float32)
        low_weight = weight.to(features.dtype)
        low_bias = None if bias is None else bias.to(features.dtype)

        feature_sum, weight_sum = features.sum(0, dtype=exact), weight.sum(0, dtype=exact)
        score_sum = feature_sum @ weight_sum + (0 if bias is None else len(target) * bias.sum())
        feature_gradient = torch.empty_like(features)
        weight_gradient = None
        if ctx.needs_input_grad[1]:
            weight_gradient = (-share * feature_sum).expand_as(weight).contiguous()
        bias_gradient = weight.new_full([vocabulary], -share * len(target), dtype=exact)
        nll = target_score_sum = weight.new_zeros([], dtype=exact)

        chunks = -(-len(target) // max(_CHUNK_SCORES // vocabulary, _FEWEST_CHUNK_ROWS))
        rows = round_up(-(-len(target) // chunks), 32)
        for start in range(0, len(target), rows):
            real = min(rows, len(target) - start)
            wanted = torch.arange(real, device=target.device), target[start : start + real]
            x = torch.nn.functional.pad(features[start : start + real], (0, 0, 0, rows - real))
            p = torch.nn.functional.linear(x, low_weight, low_bias)
            target_score_sum = target_score_sum + p[wanted].sum(dtype=exact)
            p = p.softmax(1, exact if p.dtype == torch.float16 else None)  # fp16 underflows
            p_target = p[wanted].to(exact)
            # The floor caps one token's reported loss at 87; its gradient stays exact.
            nll = nll - p_target.clamp(min=torch.finfo(exact).tiny).log().sum()
            if wants_gradient:
                if consistency:
                    first, second = p.view(-1, 2, vocabulary).unbind(1)
                    difference = first - second
                    first.add_(difference, alpha=consistency)
                    second.sub_(difference, alpha=consistency)
                p[wanted] = (p[wanted].to(exact) - confidence).to(p.dtype)
                p = p.to(x.dtype)
                feature_gradient[start : start + real] = (p @ low_weight)[:real]
                if weight_gradient is not None:
                    weight_gradient += p.T @ x  # The spare rows of x are zero.
                if bias is not None:
                    bias_gradient += p[:real].sum(0)
            del p

        feature_gradient -= (share * weight_sum).to(features.dtype)
        ctx.gradients = feature_gradient, weight_gradient, None if bias is None else bias_gradient
        ctx.mark_non_differentiable(nll)
        log_z_sum = nll + target_score_sum
        return confidence * nll + share * (vocabulary * log_z_sum - score_sum), nll

    @staticmethod
    def backward(ctx: Any, scale: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        gradients = (None if gradient is None else gradient * scale for gradient in ctx.gradients)
        return *gradients, None, None, None, None
