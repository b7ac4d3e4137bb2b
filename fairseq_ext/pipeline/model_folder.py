"""The model folder: one checkpoint without its training state, and the text codec's files."""

import pickle
import shutil
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from omegaconf import OmegaConf

from fairseq_ext.errors import InputError
from fairseq_ext.storage import writing_folder
from fairseq_ext.tasks.dependency_translation import DependencyTranslationTask
from fairseq_ext.tasks.lowres_translation import (
    LowResourceTranslationConfig,
    LowResourceTranslationTask,
)

_WEIGHTS = "model.pt"
# Settings that tell where the model was trained, or would send the loader looking there.
_PLACE_SUFFIXES = ("_dir", "_logdir", "_path", "_file", "_from_model", "_init_method")


def export(checkpoints: Sequence[Path], data: Path, out: Path) -> None:
    """Write the mean of the checkpoints' weights, with all that translation needs of `data`."""
    task = _task_for(data)
    with writing_folder(out, "model") as folder:
        first = _read_checkpoint(checkpoints[0], task)
        _build_model(checkpoints[0], first, task)
        total = {name: weight.double() for name, weight in first["model"].items()}
        shapes = {name: weight.shape for name, weight in total.items()}
        for path in checkpoints[1:]:
            weights = _read_checkpoint(path, task)["model"]
            if {name: weight.shape for name, weight in weights.items()} != shapes:
                raise InputError(f"{path} and {checkpoints[0]} are different models")
            total = {name: total[name] + weights[name] for name in total}
        first["model"] = {name: weight / len(checkpoints) for name, weight in total.items()}

        # Going through the model restores each weight's type, and stores tied weights once.
        exported = {
            "args": None,
            "cfg": _without_places(first["cfg"]),
            "model": _build_model(checkpoints[0], first, task).state_dict(),
            "task_state": task.state_dict(),
            # fairseq's loader looks for these two.
            "optimizer_history": first["optimizer_history"][-1:],
            "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
        }
        with (folder / _WEIGHTS).open("wb") as stream:
            torch.save(exported, stream)
        for path in task.model_files:
            shutil.copyfile(path, folder / path.name)


def load(folder: Path) -> tuple[LowResourceTranslationTask, torch.nn.Module]:
    task = _task_for(folder)
    path = folder / _WEIGHTS
    return task, _build_model(path, _read_checkpoint(path, task), task).eval()


def validation_score(checkpoint: Path) -> float:
    """`--best-checkpoint-metric` when the checkpoint was saved, signed so that more is better."""
    state = _read_checkpoint(checkpoint)
    sign = 1 if state["cfg"]["checkpoint"]["maximize_best_checkpoint_metric"] else -1
    return sign * state["extra_state"]["val_loss"]


def _task_for(folder: Path) -> LowResourceTranslationTask:
    """The one task that serves every architecture."""
    return DependencyTranslationTask.setup_task(LowResourceTranslationConfig(data=str(folder)))


def _read_checkpoint(path: Path, task: LowResourceTranslationTask | None = None) -> dict[str, Any]:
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
            if task:
                task.load_state_dict(state.get("task_state", {}))
            return state
    raise InputError(f"{path} is not a fairseq checkpoint")


def _build_model(
    path: Path, state: dict[str, Any], task: LowResourceTranslationTask
) -> torch.nn.Module:
    cfg = _without_places(state["cfg"]["model"])
    try:
        model = task.build_model(cfg if isinstance(cfg, Namespace) else OmegaConf.create(cfg), True)
        model.load_state_dict(state["model"])
    except (AssertionError, RuntimeError) as error:
        reason = " ".join(str(error).split())[:300]
        raise InputError(f"{path} doesn't fit {task.cfg.data}: {reason}") from None
    return model


def _without_places(settings: Any) -> Any:
    if isinstance(settings, Namespace):
        return Namespace(**_without_places(vars(settings)))
    if not isinstance(settings, dict):
        return settings
    return {
        name: None if name == "data" or name.endswith(_PLACE_SUFFIXES) else _without_places(value)
        for name, value in settings.items()
    }
