"""`dual_translation`: trains both directions of a `gru_pair` on every batch.

It translates in the direction that `-s` and `-t` give, by default the prepared one.
"""

from argparse import ArgumentParser
from functools import partial
from typing import Any

from fairseq.data import LanguagePairDataset
from fairseq.tasks import register_task
from torch import nn

from fairseq_ext.data.both_ways import BothWays
from fairseq_ext.errors import InputError
from fairseq_ext.models.gru_pair import GRUPair
from fairseq_ext.tasks.lowres_translation import (
    LowResourceTranslationConfig,
    LowResourceTranslationTask,
    Sample,
    StepResult,
    fingerprint,
)


@register_task("dual_translation", dataclass=LowResourceTranslationConfig)
class DualTranslationTask(LowResourceTranslationTask):
    reversible = True

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        parser.set_defaults(best_checkpoint_metric="loss")  # BLEU is of one direction only.

    def state_dict(self) -> dict[str, str]:
        return super().state_dict() | {"turned": fingerprint(self.tgt_dict, self.src_dict)}

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> nn.Module:
        model = super().build_model(cfg, from_checkpoint)
        if not isinstance(model, GRUPair):
            raise InputError("only --arch gru_pair translates in both directions")
        return model

    def load_dataset(
        self, split: str, epoch: int = 1, combine: bool = False, **kwargs: Any
    ) -> None:
        super().load_dataset(split, epoch, combine, **kwargs)
        pairs = getattr(self.datasets[split], "dataset", self.datasets[split])
        turned = LanguagePairDataset(
            pairs.tgt, pairs.tgt_sizes, self.tgt_dict, pairs.src, pairs.src_sizes, self.src_dict
        )
        self.datasets[split] = BothWays(self.datasets[split], turned)

    def train_step(
        self, sample: Sample, model: Any, criterion: Any, *args: Any, **kwargs: Any
    ) -> StepResult:
        return super().train_step(sample, model, partial(_both_ways, criterion), *args, **kwargs)

    def valid_step(self, sample: Sample, model: Any, criterion: Any) -> StepResult:
        return super().valid_step(sample, model, partial(_both_ways, criterion))


def _both_ways(criterion: Any, model: Any, sample: Sample) -> StepResult:
    loss, size, log = criterion(model, sample)
    with model.turned():
        other_loss, other_size, other_log = criterion(model, sample["turned"])
    return loss + other_loss, size + other_size, {name: log[name] + other_log[name] for name in log}
