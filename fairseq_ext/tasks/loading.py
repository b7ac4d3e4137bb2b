"""Builds a model and its task from a checkpoint, outside fairseq's commands."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import torch
from omegaconf import OmegaConf

from fairseq_ext.errors import InputError, in_brief
from fairseq_ext.tasks.checkpoints import read_checkpoint
from fairseq_ext.tasks.dependency_translation import DependencyTranslationTask
from fairseq_ext.tasks.dual_translation import DualTranslationTask
from fairseq_ext.tasks.lowres_translation import (
    LowResourceTranslationConfig,
    LowResourceTranslationTask,
)
from fairseq_ext.tasks.quality_estimation import QualityEstimationTask
from fairseq_ext.text.codec import TextCodec

WEIGHTS = "model.pt"
# Settings that tell where the model was trained, or would send the loader looking there.
_PLACE_SUFFIXES = ("_dir", "_logdir", "_path", "_file", "_from_model", "_init_method")


def load_checkpoint(path: Path, data: Path) -> tuple[LowResourceTranslationTask, Any]:
    """Return the task for a data or model folder, and the model, ready to translate."""
    state = read_checkpoint(path)
    task = task_for(data, state)
    return task, build_model(path, state, task).eval()


def task_for(
    folder: Path, state: dict[str, Any], reverse: bool = False
) -> LowResourceTranslationTask:
    cfg = LowResourceTranslationConfig(
        data=str(folder), dataset_impl=None, required_seq_len_multiple=1
    )
    kind: type[LowResourceTranslationTask] = DependencyTranslationTask  # serves any translator
    if reverse:
        kind, cfg.source_lang = DualTranslationTask, TextCodec.load(folder).target.suffix
    elif "gru_path" in state["cfg"]["model"]:
        kind = QualityEstimationTask
    return kind.setup_task(cfg)


def build_model(
    path: Path, state: dict[str, Any], task: LowResourceTranslationTask
) -> torch.nn.Module:
    cfg = without_places(state["cfg"]["model"])
    try:
        model = task.build_model(cfg if isinstance(cfg, Namespace) else OmegaConf.create(cfg), True)
        task.load_state_dict(state.get("task_state", {}))
        model.load_state_dict(state["model"])
    except (AssertionError, RuntimeError) as error:
        raise InputError(f"{path} doesn't fit {task.cfg.data}: {in_brief(error)}") from None
    return model


def without_places(settings: Any) -> Any:
    """Blank every setting that names a file or folder."""
    if isinstance(settings, Namespace):
        return Namespace(**without_places(vars(settings)))
    if not isinstance(settings, dict):
        return settings
    places = [name for name in settings if name == "data" or name.endswith(_PLACE_SUFFIXES)]
    blanked = {name: "" for name in places if settings[name]}
    return {name: without_places(value) for name, value in settings.items()} | blanked
