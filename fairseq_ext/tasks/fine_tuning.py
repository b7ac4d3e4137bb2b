"""`fine_tuning`: goes on training one of our models, on a vocabulary that may have grown."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairseq.tasks import register_task
from torch import nn

from fairseq_ext.errors import InputError, in_brief
from fairseq_ext.storage import check_folder
from fairseq_ext.tasks.checkpoints import read_checkpoint
from fairseq_ext.tasks.loading import WEIGHTS
from fairseq_ext.tasks.lowres_translation import (
    LowResourceTranslationConfig,
    LowResourceTranslationTask,
    Sample,
    StepResult,
)
from fairseq_ext.tasks.rehearsal import Rehearsal
from fairseq_ext.text.codec import TextCodec


@dataclass
class RehearsingConfig(LowResourceTranslationConfig):
    rehearsal: float = field(
        default=0.0, metadata={"help": "weight of agreeing with the parent on random sources"}
    )
    rehearsal_tokens: int = field(default=256, metadata={"help": "of those, in each update"})


class RehearsingTask(LowResourceTranslationTask):
    """A task whose model starts as a trained one, and can be held close to it."""

    cfg: RehearsingConfig
    _rehearsal: Rehearsal | None = None

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> nn.Module:
        model = super().build_model(cfg, from_checkpoint)
        if not from_checkpoint:
            self.inherit(model)
            if self.cfg.rehearsal:
                self._rehearsal = Rehearsal(self, model, self.cfg.rehearsal_tokens)
        return model

    def inherit(self, model: nn.Module) -> None:
        """Give a new model its parent's weights, if it wasn't built with them."""

    def train_step(
        self,
        sample: Sample,
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> StepResult:
        def with_rehearsal(model: Any, sample: Sample) -> StepResult:
            loss, size, log = criterion(model, sample)
            if self._rehearsal:
                # fairseq divides the gradient by the size.
                divergence = self._rehearsal.divergence(model, update_num)
                loss = loss + self.cfg.rehearsal * size * divergence
            return loss, size, log

        return super().train_step(sample, model, with_rehearsal, optimizer, update_num, ignore_grad)


@dataclass
class FineTuningConfig(RehearsingConfig):
    parent_dir: str = field(default="", metadata={"help": "the model folder to start from"})


@register_task("fine_tuning", dataclass=FineTuningConfig)
class FineTuningTask(RehearsingTask):
    """Starts from `--parent-dir`, on data from `prepare --from`, which only appends pieces."""

    cfg: FineTuningConfig

    def inherit(self, model: nn.Module) -> None:
        if not self.cfg.parent_dir:
            raise InputError("--task fine_tuning needs --parent-dir")
        parent = Path(self.cfg.parent_dir)
        check_folder(parent, "model")
        codec = TextCodec.load(parent)
        for old, new in [(codec.source, self.codec.source), (codec.target, self.codec.target)]:
            if list(new.vocabulary)[: len(old.vocabulary)] != list(old.vocabulary):
                raise InputError(f"{self.cfg.data} was not prepared with --from {parent}")
        try:
            model.load_state_dict(read_checkpoint(parent / WEIGHTS)["model"])
        except RuntimeError as error:
            reason = in_brief(error)
            raise InputError(f"these flags don't build the model in {parent}: {reason}") from None
