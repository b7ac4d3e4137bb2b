"""Reads a checkpoint without running code from it, and reports damage in one line."""

import pickle
from pathlib import Path
from typing import Any

import torch

from fairseq_ext.errors import InputError


def read_checkpoint(path: Path) -> dict[str, Any]:
    with path.open("rb") as stream:
        try:
            state = torch.load(stream, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError:
            raise InputError(
                f"{path} was not loaded: it is not just weights and settings, and could run code"
            ) from None
        except Exception as error:  # What torch raises depends on where the damage is.
            raise InputError(f"{path} is damaged, or is not a checkpoint") from error
    match state:
        case {"model": dict(), "cfg": {"model": _}, "optimizer_history": list()}:
            return state
    raise InputError(f"{path} is not a fairseq checkpoint")
