"""Chooses between the CPU and a GPU, for every command and library.

A GPU that a library sees is not always one that it can use. Recent builds of torch have no kernels
for older cards, and CTranslate2 needs a cuBLAS that torch may not have brought. So each is tried.
"""

import os
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module

_VISIBLE = "CUDA_VISIBLE_DEVICES"


def hide_gpus() -> None:
    """Keep this process and its children on the CPU. Call it before any library looks for a GPU."""
    os.environ[_VISIBLE] = ""


def hide_further_gpus() -> None:
    """Leave only the first GPU in sight, since fairseq would train on all that it sees."""
    os.environ[_VISIBLE] = os.environ.get(_VISIBLE, "0").partition(",")[0]


@cache
def torch_has_gpu() -> bool:
    """Whether torch can compute on a GPU. If it sees one that it can't use, say so and hide it."""
    torch = import_module("torch")
    if not torch.cuda.is_available():
        return False
    try:
        torch.ones(1, device=f"cuda:{os.environ.get('LOCAL_RANK', 0)}").add(1).item()
    except RuntimeError as error:
        _explain("torch", error)
        hide_gpus()
        return False
    return True


def torch_device(name: str | None = None) -> str:
    """Return the device that was asked for, or else the best that torch can use."""
    return name or ("cuda" if torch_has_gpu() else "cpu")


def open_ctranslate2[Model](name: str | None, open_on: Callable[[str], Model]) -> Model:
    """Open a model on the device that was asked for, or else on the best where it runs.

    `open_on` takes a device's name, and raises a `RuntimeError` if the model can't run there.
    """
    if not name and import_module("ctranslate2").get_cuda_device_count():
        try:
            return open_on("cuda")
        except RuntimeError as error:
            _explain("CTranslate2", error)
    return open_on(name or "cpu")


def _explain(library: str, error: Exception) -> None:
    reason = str(error).partition("\n")[0]
    print(f"{library} can't use the GPU, and runs on the CPU: {reason}", file=sys.stderr)
