"""`orientation`: predicts a phrase pair's orientations, on a folder from `smt examples`."""

from argparse import ArgumentParser
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import FairseqTask, register_task
from numpy.typing import NDArray
from omegaconf import MISSING

from fairseq_ext.data.orientation import OrientationDataset, phrase_batch
from fairseq_ext.data.phrase_examples import Examples, Layout, Phrases
from fairseq_ext.errors import InputError

_BATCH_RULES = 1000


@dataclass
class OrientationConfig(FairseqDataclass):
    data: str = field(default=MISSING, metadata={"help": "a folder from `smt examples`"})


@register_task("orientation", dataclass=OrientationConfig)
class OrientationTask(FairseqTask):
    source_dictionary = target_dictionary = None

    def __init__(self, cfg: OrientationConfig, layout: Layout) -> None:
        super().__init__(cfg)
        self.layout = layout

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        parser.set_defaults(
            criterion="orientation", batch_size=200, num_workers=0, data_buffer_size=0
        )

    @classmethod
    def setup_task(cls, cfg: OrientationConfig, **kwargs: Any) -> Self:
        return cls(cfg, Layout.load(Path(cfg.data)))

    def load_dataset(self, split: str, **kwargs: Any) -> None:
        self.datasets[split] = OrientationDataset(Examples.load(Path(self.cfg.data), split))

    def state_dict(self) -> dict[str, Any]:
        return self.layout.as_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if state and state != self.state_dict():
            raise InputError(f"the checkpoint was trained on other vectors than {self.cfg.data}")


@torch.inference_mode()
def predict(model: torch.nn.Module, sides: list[Phrases]) -> NDArray[np.float32]:
    """Return probabilities, `phrase pairs × directions × classes`."""
    starts = range(0, len(sides[0].words), _BATCH_RULES)
    batches = ([phrase_batch(side, slice(n, n + _BATCH_RULES)) for side in sides] for n in starts)
    return torch.cat(list(map(model, batches))).exp().numpy()
