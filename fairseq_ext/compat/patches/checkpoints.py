"""Makes checkpoints load on today's torch, run no code, and survive a kill."""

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
    """Allow the types in fairseq's checkpoints, which torch's `weights_only` refuses.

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
    """Limit fairseq's `eval` to literals, since it is given a checkpoint's settings."""

    def evaluate(source: str) -> Any:
        tree = ast.parse(source.strip(), mode="eval")
        if not all(isinstance(node, _LITERAL_NODES) for node in ast.walk(tree)):
            raise InputError(f"refusing to run the setting {source!r} as code")
        return eval(compile(tree, "<setting>", "eval"), {"__builtins__": {}})

    for name, module in list(sys.modules.items()):
        if name.startswith("fairseq."):
            vars(module).setdefault("eval", evaluate)


def save_checkpoint(state: dict[str, Any], path: Path | str, async_write: bool = False) -> None:
    """Write a checkpoint whole or not at all.

    It goes through memory, because torch reports a full disk as a fault of its own.
    """
    content = io.BytesIO()
    torch.save(state, content)
    with replacing(Path(path)) as partial:
        partial.write_bytes(content.getbuffer())


def save_in_one_try() -> None:
    """Replace fairseq's saving, which appends to a failed write and keeps the result."""
    checkpoint_utils.torch_persistent_save = save_checkpoint


def copy_atomically() -> None:
    """Copy checkpoints by replacing them. fairseq overwrites, so a kill can leave half of one.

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
    """Leave the settings out when a resumed checkpoint is sent to the other ranks.

    They have become omegaconf objects, which `weights_only` refuses, and those ranks never read
    them.
    """
    torch.serialization.add_safe_globals([distributed_utils._TensorPlaceholder])
    original = distributed_utils.broadcast_object

    def broadcast_object(value: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(value, dict) and "optimizer_history" in value:
            value = value | {"cfg": None}
        return original(value, *args, **kwargs)

    distributed_utils.broadcast_object = broadcast_object


def start_average_from_weights() -> None:
    """Start `--store-ema` from the weights when a checkpoint has no average.

    fairseq means to do so, but has deleted the weights by then.
    """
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
