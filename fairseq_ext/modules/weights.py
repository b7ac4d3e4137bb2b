"""Stores tensors as safetensors, a format that can't hold code."""

from pathlib import Path

import safetensors.torch
from torch import Tensor

from fairseq_ext.errors import InputError


def write_weights(path: Path, weights: dict[str, Tensor]) -> None:
    path.write_bytes(safetensors.torch.save({name: w.contiguous() for name, w in weights.items()}))


def read_weights(path: Path) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load_file(path)
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is damaged: {error}") from None
