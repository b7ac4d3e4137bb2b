"""torch's private operators, and its AdamW without some private wrappers."""

from inspect import unwrap

import torch
from torch import Tensor


def onednn_weight(weight: Tensor, rows: int) -> Tensor:
    """Lay a weight out in oneDNN's own order, for inputs of about `rows` rows."""
    return torch.ops.mkldnn._reorder_linear_weight(weight, rows)


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Compute `x @ weightᵀ + bias` with oneDNN, without gradients."""
    return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")


def onednn_int8_weight(weight: Tensor) -> Tensor:
    """Lay an int8 weight out in oneDNN's own order."""
    return torch.ops.onednn.qlinear_prepack(weight, None)


def onednn_int8_linear(x: Tensor, weight: Tensor, scales: Tensor) -> Tensor:
    """Compute `x @ weightᵀ · scales` in fp32, from uint8 `x`."""
    zeros = torch.zeros(1, dtype=torch.long)
    return torch.ops.onednn.qlinear_pointwise.default(
        x, 1.0, 0, weight, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
    )


def tanh_backward(gradient: Tensor, output: Tensor) -> Tensor:
    """Compute `gradient · (1 - output²)` in one pass."""
    return torch.ops.aten.tanh_backward(gradient, output)


def sigmoid_backward(gradient: Tensor, output: Tensor) -> Tensor:
    """Compute `gradient · output · (1 - output)` in one pass."""
    return torch.ops.aten.sigmoid_backward(gradient, output)


class EagerAdamW(torch.optim.AdamW):
    """AdamW without the wrappers for `torch.compile`, whose compiler is slow to import."""

    add_param_group = unwrap(torch.optim.AdamW.add_param_group)
    state_dict = unwrap(torch.optim.AdamW.state_dict)
    load_state_dict = unwrap(torch.optim.AdamW.load_state_dict)
    zero_grad = unwrap(torch.optim.AdamW.zero_grad)
    step = torch.no_grad()(unwrap(torch.optim.AdamW.step))
