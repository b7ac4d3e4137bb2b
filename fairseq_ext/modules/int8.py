"""A frozen linear layer that multiplies in 8-bit integers, on x86 CPUs."""

import torch
from torch import Tensor

from fairseq_ext.compat.torch import onednn_int8_linear, onednn_int8_weight
from fairseq_ext.hardware import LARGEST_INT8_WEIGHT

_LARGEST_INPUT = 255
_OUTLIERS = 15
_TINY = 1e-6


def has_int8_products(device: torch.device) -> bool:
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))


class Int8Linear:
    """Computes `x @ weightᵀ + bias`. Each row has its own scale, so none affects another.

    A few of an encoder's dimensions are far larger than the rest, and would leave those no
    precision, so they stay in fp32 (Dettmers et al., 2022). The first input shows which they are,
    and where each dimension's centre is. That input should be typical, and always the same.
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._unquantized: Tensor | None = weight
        self._bias = bias.float()

    def __call__(self, x: Tensor) -> Tensor:
        if self._unquantized is not None:
            self._quantize(self._unquantized.to(torch.float32, copy=True), x)
            self._unquantized = None
        x = x - self._centre
        outliers = x.index_select(1, self._outliers)
        least = x.index_fill_(1, self._outliers, 0).amin(1, keepdim=True)
        steps = (x.amax(1, keepdim=True) - least).clamp_(min=_TINY) / _LARGEST_INPUT
        rounded = x.mul_(1 / steps).add_(0.5 - least / steps).to(torch.uint8)
        y = onednn_int8_linear(rounded, self._weight, self._steps)
        torch.addcmul(self._bias, y, steps, out=y)
        return y.addmm_(torch.cat([outliers, least], 1), self._exact)

    def _quantize(self, weight: Tensor, typical: Tensor) -> None:
        self._centre = typical.mean(0)
        self._bias = self._bias + weight @ self._centre
        spreads = (typical - self._centre).abs().amax(0)
        self._outliers = spreads.argsort(descending=True, stable=True)[:_OUTLIERS]
        of_outliers = weight.index_select(1, self._outliers)
        weight.index_fill_(1, self._outliers, 0)
        largest = torch.maximum(weight.amax(1), -weight.amin(1))
        self._steps = largest.clamp_(min=_TINY) / LARGEST_INT8_WEIGHT
        weight.div_(self._steps[:, None]).round_()
        self._weight = onednn_int8_weight(weight.to(torch.int8))
        #: What the outliers are multiplied by, and then what a row's least value is.
        self._exact = torch.cat([of_outliers.T, (weight.sum(1) * self._steps)[None]])
