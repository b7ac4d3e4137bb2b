"""Mixed precision: products in bf16 where that is faster, weights always in fp32."""

from functools import cache

import torch
from torch import Tensor

from fairseq_ext.devices import torch_device


def default_device(name: str | None = None) -> torch.device:
    return torch.device(torch_device(name))


@cache
def has_native_bf16(device: torch.device) -> bool:
    """Whether the device has bf16 instructions. Emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, has_native_bf16(device))


def product_dtype(x: Tensor) -> torch.dtype:
    """Return the type in which a matrix product with `x` would run now."""
    kind = x.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else x.dtype


def round_up(size: int, multiple: int) -> int:
    """Round a size up. The CPU compiles a bf16 kernel for each shape, so few shapes are faster."""
    return -(-size // multiple) * multiple
