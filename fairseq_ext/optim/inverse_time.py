"""`inverse_time`: the learning rate is `--lr` / (1 + `--lr-decay` × updates)."""

from dataclasses import dataclass, field
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II


@dataclass
class InverseTimeConfig(FairseqDataclass):
    lr_decay: float = field(default=1e-4, metadata={"help": "how fast the learning rate falls"})
    lr: list[float] = II("optimization.lr")


@register_lr_scheduler("inverse_time", dataclass=InverseTimeConfig)
class InverseTime(FairseqLRScheduler):
    def __init__(self, cfg: InverseTimeConfig, optimizer: Any) -> None:
        super().__init__(cfg, optimizer)
        self.step_update(0)

    def step_update(self, num_updates: int) -> float:
        self.optimizer.set_lr(self.cfg.lr[0] / (1 + self.cfg.lr_decay * num_updates))
        return self.optimizer.get_lr()
