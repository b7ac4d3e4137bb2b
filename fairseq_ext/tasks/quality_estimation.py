"""`quality_estimation`: trains a `qe_regressor` on a folder from `fairseq-ext qe prepare`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.tasks import FairseqTask, register_task
from torch import nn

from fairseq_ext.data.labelled import LabelledTranslations
from fairseq_ext.errors import InputError
from fairseq_ext.quality import examples
from fairseq_ext.tasks.checkpoints import read_checkpoint
from fairseq_ext.tasks.lowres_translation import (
    LowResourceTranslationConfig,
    LowResourceTranslationTask,
    Sample,
    StepResult,
)


@register_task("quality_estimation", dataclass=LowResourceTranslationConfig)
class QualityEstimationTask(LowResourceTranslationTask):
    """Feeds labelled translations to a regressor, with its parent's vocabularies and train step."""

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        parser.set_defaults(best_checkpoint_metric="pearson", criterion="squared_error")

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        labelled = examples.stored(self.codec.folder, split)
        features = np.load(examples.features_file(self.codec.folder, split))
        self.datasets[split] = LabelledTranslations(labelled, features, self.codec)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> nn.Module:
        if not hasattr(cfg, "gru_path"):
            raise InputError("--task quality_estimation trains --arch qe_regressor")
        if from_checkpoint:
            return super().build_model(cfg, from_checkpoint)
        if not Path(cfg.gru_path).is_file():
            raise InputError("--gru-path must be a checkpoint of --arch gru_pair")
        state = read_checkpoint(Path(cfg.gru_path))
        self.load_state_dict(state.get("task_state", {}))
        prefixes = [
            f"from_{lang}.sentence." for lang in (self.cfg.source_lang, self.cfg.target_lang)
        ]
        encoders = {
            name.replace(prefix, f"{side}."): weight
            for side, prefix in enumerate(prefixes)
            for name, weight in state["model"].items()
            if name.startswith(prefix)
        }
        if not encoders:
            raise InputError(f"{cfg.gru_path} is not a checkpoint of --arch gru_pair")
        cfg.embed_dim, cfg.hidden_size = (encoders[f"0.gru.weight_{x}h"].size(1) for x in "ih")
        model = super().build_model(cfg, from_checkpoint)
        model.get_submodule("network.encoders").load_state_dict(encoders)
        return model

    def max_positions(self) -> None:
        return None

    def valid_step(self, sample: Sample, model: Any, criterion: Any) -> StepResult:
        return FairseqTask.valid_step(self, sample, model, criterion)

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        FairseqTask.reduce_metrics(self, logging_outputs, criterion)
