"""The model folder: one checkpoint without its training state, and the text codec's files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import torch

from fairseq_ext.compat.patches.checkpoints import save_checkpoint
from fairseq_ext.corpus.vocabulary import GROWTH_FILE
from fairseq_ext.errors import InputError
from fairseq_ext.modules.regressor import RegressorNetwork
from fairseq_ext.quality.folder import write_regressor
from fairseq_ext.storage import ModelKind, check_folder, copy_into, writing_folder
from fairseq_ext.tasks.checkpoints import read_checkpoint
from fairseq_ext.tasks.loading import WEIGHTS, build_model, task_for, without_places
from fairseq_ext.tasks.lowres_translation import LowResourceTranslationTask
from fairseq_ext.tasks.quality_estimation import QualityEstimationTask
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.training.quantizing import can_run, write_quantized


def export(
    checkpoints: Sequence[Path], data: Path, out: Path, reverse: bool = False, lenpen: float = 1.0
) -> None:
    """Write the mean of the checkpoints' weights, with all that the model needs of `data`."""
    check_folder(data)
    state = read_checkpoint(checkpoints[0])
    if getattr(state["cfg"]["model"], "arch", None) == "pretrained_transformer":
        if reverse:
            raise InputError("only --arch gru_pair translates in both directions")
        from fairseq_ext.training.adapting import export_tuned

        export_tuned(checkpoints, data, out, lenpen)
        return
    task = task_for(data, state, reverse)
    model = build_model(checkpoints[0], state, task)
    # Going through the model restores each weight's type, and stores tied weights once.
    model.load_state_dict(_mean_weights(state["model"], checkpoints, task))
    if isinstance(task, QualityEstimationTask):
        write_regressor(cast(RegressorNetwork, model.network), data, out)
        return

    exported = {
        "args": None,
        "cfg": without_places(state["cfg"]),
        "model": model.state_dict(),
        "task_state": task.state_dict(),
        # fairseq's loader looks for these two.
        "optimizer_history": state["optimizer_history"][-1:],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    quantized = can_run(state["cfg"]["model"])
    kind = ModelKind("ctranslate2" if quantized else "fairseq", [task.codec.direction])
    with writing_folder(out, "model", kind) as folder:
        save_checkpoint(exported, folder / WEIGHTS)
        if quantized:
            write_quantized(folder / WEIGHTS, task.codec, folder, _knows_only(data, state["cfg"]))
        copy_into(folder, task.model_files)
        lengths = replace(task.codec.lengths, penalty=lenpen)
        TextCodec.save(folder, task.codec.source.rules, task.codec.target.rules, lengths)


def architecture(folder: Path) -> Any:
    """The settings that the folder's model was built from."""
    check_folder(folder, "model")
    return read_checkpoint(folder / WEIGHTS)["cfg"]["model"]


def _knows_only(data: Path, settings: dict[str, Any]) -> bool:
    """Whether a checkpoint was trained from scratch, and on no other folder than `data`."""
    start, task = settings["checkpoint"], settings["task"]
    folder = task["data"] if isinstance(task, dict) else task.data
    is_new = not start["finetune_from_model"] and start["restore_file"] == "checkpoint_last.pt"
    has_parent = (data / GROWTH_FILE).is_file()
    return is_new and not has_parent and Path(folder).resolve() == data.resolve()


def _mean_weights(
    first: dict[str, torch.Tensor], checkpoints: Sequence[Path], task: LowResourceTranslationTask
) -> dict[str, torch.Tensor]:
    """Average the checkpoints' weights. `first` has those of `checkpoints[0]`."""
    total = {name: weight.double() for name, weight in first.items()}
    for path in checkpoints[1:]:
        state = read_checkpoint(path)
        task.load_state_dict(state.get("task_state", {}))
        shapes = [{name: w.shape for name, w in side.items()} for side in (total, state["model"])]
        if shapes[0] != shapes[1]:
            raise InputError(f"{path} and {checkpoints[0]} are different models")
        total = {name: total[name] + w.double() for name, w in state["model"].items()}
    return {name: weight / len(checkpoints) for name, weight in total.items()}
