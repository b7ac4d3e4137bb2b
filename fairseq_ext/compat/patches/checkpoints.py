"""Checkpoints that load on today's torch, run no code, and survive a kill."""

import argparse
import ast
import io
import shutil
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from fairseq import checkpoint_utils
from fairseq.distributed import utils as distributed_utils
from fairseq.file_io import PathManager
from fairseq.trainer import Trainer

from fairseq_ext.errors import InputError
from fairseq_ext.storage import replacing

_LITERAL_NODES = (
    *(ast.Expression, ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.Load),
    *(ast.UnaryOp, ast.USub, ast.BinOp, ast.Add, ast.Mult),
)


def allow_fairseq_types() -> None:
    """`torch.load` now defaults to `weights_only`, which refuses what fairseq stores.

    The numpy types are for the counts that `--eval-bleu` keeps.
    """
    rebuild_array = np.empty(0).__reduce__()[0]
    torch.serialization.add_safe_globals(
        [
            argparse.Namespace,
            *(np.ndarray, np.dtype, np.dtypes.Int64DType, np.dtypes.Float64DType),
            rebuild_array,  # type: ignore[list-item]
        ]
    )


def evaluate_only_literals() -> None:
    """fairseq passes settings to `eval`, and a checkpoint's settings are its author's to choose."""

    def evaluate(source: str) -> Any:
        tree = ast.parse(source.strip(), mode="eval")
        if not all(isinstance(node, _LITERAL_NODES) for node in ast.walk(tree)):
            raise InputError(f"refusing to run the setting {source!r} as code")
        return eval(compile(tree, "<setting>", "eval"), {"__builtins__": {}})

    for name, module in list(sys.modules.items()):
        if name.startswith("fairseq."):
            vars(module).setdefault("eval", evaluate)


def save_checkpoint(state: dict[str, Any], path: Path | str, async_write: bool = False) -> None:
    """Through memory, because torch reports a full disk as a fault of its own."""
    content = io.BytesIO()
    torch.save(state, content)
    with replacing(Path(path)) as partial:
        partial.write_bytes(content.getbuffer())


def save_in_one_try() -> None:
    """If a write fails, fairseq appends further tries to it, and keeps the file if one succeeds."""
    checkpoint_utils.torch_persistent_save = save_checkpoint


def copy_atomically() -> None:
    """fairseq overwrites `checkpoint_last.pt` in place, so a kill can leave half of it.

    A hard link is instant too, and safe because checkpoints are only ever replaced.
    """

    class AtomicCopies(PathManager):
        @staticmethod
        def copy(source: str, destination: str, overwrite: bool = False) -> bool:
            with replacing(Path(destination)) as partial:
                try:
                    partial.hardlink_to(source)
                except OSError:  # The file system has no links.
                    shutil.copyfile(source, partial)
            return True

    checkpoint_utils.PathManager = AtomicCopies


def broadcast_without_configuration() -> None:
    """On resuming, ranks above 0 unpickle the checkpoint again, and `weights_only` refuses the
    omegaconf objects that its settings have become. Those ranks never read them."""
    torch.serialization.add_safe_globals([distributed_utils._TensorPlaceholder])
    original = distributed_utils.broadcast_object

    def broadcast_object(value: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(value, dict) and "optimizer_history" in value:
            value = value | {"cfg": None}
        return original(value, *args, **kwargs)

    distributed_utils.broadcast_object = broadcast_object


def start_average_from_weights() -> None:
    """With `--store-ema` and a checkpoint that has no average, fairseq means to start one from
    the weights, but has deleted them by then."""
    original, read = Trainer.load_checkpoint, checkpoint_utils.load_checkpoint_to_cpu

    def read_with_average(*args: Any, **kwargs: Any) -> Any:
        state = read(*args, **kwargs)
        state["extra_state"].setdefault("ema", state["model"])
        return state

    def load_checkpoint(self: Trainer, *args: Any, **kwargs: Any) -> Any:
        if not self.cfg.ema.store_ema:
            return original(self, *args, **kwargs)
        with patch.object(checkpoint_utils, "load_checkpoint_to_cpu", read_with_average):
            return original(self, *args, **kwargs)

    Trainer.load_checkpoint = load_checkpoint
