"""Sampled softmax: a batch trains on only a part of the vocabulary."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from fairseq_ext.modules.precision import round_up


class OutputLayer(NamedTuple):
    weight: Tensor
    bias: Tensor


def sampled(layer: OutputLayer, targets: Tensor, others: int) -> tuple[OutputLayer, Tensor]:
    """Cut a layer down to the rows of `targets` and of some `others`, and renumber the targets.

    Dictionaries begin with their commonest words, so priority sampling favours early rows. Each
    gets a bias for its chance, so the softmax's denominator is right on average.
    """
    size = len(layer.weight)
    wanted, renumbered = targets.unique(return_inverse=True)
    kept = round_up(len(wanted) + others, 32)
    if kept >= size:
        return layer, targets
    odds = torch.arange(1, size + 1, device=targets.device).rsqrt()
    keys = (torch.rand_like(odds) / odds).index_fill_(0, wanted, torch.inf)
    keys, ranked = keys.topk(kept - len(wanted) + 1, largest=False)
    drawn, threshold = ranked[:-1], keys[-1]
    chances = (odds[drawn] * threshold).clamp(max=1)
    words = torch.cat([wanted, drawn])
    bias = layer.bias[words] - pad(chances.log(), (len(wanted), 0))
    return OutputLayer(layer.weight.index_select(0, words), bias), renumbered
