"""The model folder: one checkpoint without its training state, and the text codec's files."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import torch
from omegaconf import OmegaConf

from fairseq_ext.compat.checkpoints import save_checkpoint
from fairseq_ext.errors import InputError
from fairseq_ext.modules.regressor import RegressorNetwork
from fairseq_ext.pipeline.estimator_folder import write_regressor
from fairseq_ext.pipeline.quantizing import can_run, write_quantized
from fairseq_ext.storage import check_folder, copy_into, writing_folder
from fairseq_ext.tasks.checkpoints import read_checkpoint
from fairseq_ext.tasks.dependency_translation import DependencyTranslationTask
from fairseq_ext.tasks.dual_translation import DualTranslationTask
from fairseq_ext.tasks.lowres_translation import (
    LowResourceTranslationConfig,
    LowResourceTranslationTask,
)
from fairseq_ext.tasks.quality_estimation import QualityEstimationTask
from fairseq_ext.text.codec import TextCodec

_WEIGHTS = "model.pt"
# Settings that tell where the model was trained, or would send the loader looking there.
_PLACE_SUFFIXES = ("_dir", "_logdir", "_path", "_file", "_from_model", "_init_method")


def export(
    checkpoints: Sequence[Path], data: Path, out: Path, reverse: bool = False, lenpen: float = 1.0
) -> None:
    """Write the mean of the checkpoints' weights, with all that the model needs of `data`."""
    check_folder(data)
    state = read_checkpoint(checkpoints[0])
    task = _task_for(data, state, reverse)
    model = _build_model(checkpoints[0], state, task)
    # Going through the model restores each weight's type, and stores tied weights once.
    model.load_state_dict(_mean_weights(state["model"], checkpoints, task))
    if isinstance(task, QualityEstimationTask):
        write_regressor(cast(RegressorNetwork, model.network), data, out)
        return

    exported = {
        "args": None,
        "cfg": _without_places(state["cfg"]),
        "model": model.state_dict(),
        "task_state": task.state_dict(),
        # fairseq's loader looks for these two.
        "optimizer_history": state["optimizer_history"][-1:],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    with writing_folder(out, "model") as folder:
        save_checkpoint(exported, folder / _WEIGHTS)
        if can_run(state["cfg"]["model"]) and (data / f"train.{task.cfg.source_lang}").is_file():
            write_quantized(folder / _WEIGHTS, task.codec, folder)
        copy_into(folder, task.model_files)
        lengths = replace(task.codec.lengths, penalty=lenpen)
        TextCodec.save(folder, task.codec.source.rules, task.codec.target.rules, lengths)


def architecture(folder: Path) -> Any:
    """The settings that the folder's model was built from."""
    check_folder(folder, "model")
    return read_checkpoint(folder / _WEIGHTS)["cfg"]["model"]


def load(folder: Path) -> tuple[LowResourceTranslationTask, Any]:
    return load_checkpoint(folder / _WEIGHTS, folder)


def load_checkpoint(path: Path, data: Path) -> tuple[LowResourceTranslationTask, Any]:
    """The task for a data or model folder, and the model, ready to translate."""
    state = read_checkpoint(path)
    task = _task_for(data, state)
    return task, _build_model(path, state, task).eval()


def validation_score(run: Path) -> float:
    """A checkpoint's `--best-checkpoint-metric`, signed so that more is better."""
    state = read_checkpoint(run)
    sign = 1 if state["cfg"]["checkpoint"]["maximize_best_checkpoint_metric"] else -1
    return sign * state["extra_state"]["val_loss"]


def _task_for(
    folder: Path, state: dict[str, Any], reverse: bool = False
) -> LowResourceTranslationTask:
    cfg = LowResourceTranslationConfig(
        data=str(folder), dataset_impl=None, required_seq_len_multiple=1
    )
    kind: type[LowResourceTranslationTask] = DependencyTranslationTask  # serves any translator
    if reverse:
        kind, cfg.source_lang = DualTranslationTask, TextCodec.load(folder).target.language.code
    elif "gru_path" in state["cfg"]["model"]:
        kind = QualityEstimationTask
    return kind.setup_task(cfg)


def _mean_weights(
    first: dict[str, torch.Tensor], checkpoints: Sequence[Path], task: LowResourceTranslationTask
) -> dict[str, torch.Tensor]:
    """`first` has the weights of `checkpoints[0]`."""
    total = {name: weight.double() for name, weight in first.items()}
    for path in checkpoints[1:]:
        state = read_checkpoint(path)
        task.load_state_dict(state.get("task_state", {}))
        shapes = [{name: w.shape for name, w in side.items()} for side in (total, state["model"])]
        if shapes[0] != shapes[1]:
            raise InputError(f"{path} and {checkpoints[0]} are different models")
        total = {name: total[name] + w.double() for name, w in state["model"].items()}
    return {name: weight / len(checkpoints) for name, weight in total.items()}


def _build_model(
    path: Path, state: dict[str, Any], task: LowResourceTranslationTask
) -> torch.nn.Module:
    cfg = _without_places(state["cfg"]["model"])
    try:
        model = task.build_model(cfg if isinstance(cfg, Namespace) else OmegaConf.create(cfg), True)
        task.load_state_dict(state.get("task_state", {}))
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
    places = [name for name in settings if name == "data" or name.endswith(_PLACE_SUFFIXES)]
    blanked = {name: "" for name in places if settings[name]}
    return {name: _without_places(value) for name, value in settings.items()} | blanked
