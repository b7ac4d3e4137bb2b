"""torch's private operators."""

import torch
from torch import Tensor


def onednn_weight(weight: Tensor, rows: int) -> Tensor:
    """Lay a weight out in oneDNN's own order, for inputs of about `rows` rows."""
    return torch.ops.mkldnn._reorder_linear_weight(weight, rows)


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Compute `x @ weightᵀ + bias` with oneDNN, without gradients."""
    return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")


def tanh_backward(gradient: Tensor, output: Tensor) -> Tensor:
    """Compute `gradient · (1 - output²)` in one pass."""
    return torch.ops.aten.tanh_backward(gradient, output)


def sigmoid_backward(gradient: Tensor, output: Tensor) -> Tensor:
    """Compute `gradient · output · (1 - output)` in one pass."""
    return torch.ops.aten.sigmoid_backward(gradient, output)
