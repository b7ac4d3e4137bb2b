"""Chooses the width, regularisation and length of training for `recipe train`, from the corpus.

The choices are flags for fairseq-train. docs/training.md has the trials behind the numbers.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from fairseq_ext.devices import torch_has_gpu
from fairseq_ext.formats.output import save_lines
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.training.budget import Budget, trial_speed
from fairseq_ext.training.execution.processes import Processes
from fairseq_ext.training.flags import Flags, as_flags, runnable
from fairseq_ext.training.schedule import MOST_REPEATS, VALIDATIONS, Schedule, count_tokens
from fairseq_ext.training.tuning_planner import Settings, TuningPlanner, shape_of

_NARROW: Settings = {"encoder_embed_dim": 128, "encoder_ffn_embed_dim": 512, "lr": 0.01}
_MEDIUM: Settings = {"encoder_embed_dim": 192, "encoder_ffn_embed_dim": 576, "lr": 0.008}
_WIDE: Settings = {"encoder_embed_dim": 256, "encoder_ffn_embed_dim": 768, "lr": 0.007}

_LARGE_CORPUS = 2_000_000  # tokens
#: Over all epochs: to repay the first step up in width, and the second on a large corpus.
_TOKENS_TO_REPAY_WIDTH, _TOKENS_TO_REPAY_MORE_WIDTH = 7_000_000, 20_000_000
_EPOCHS_TO_REPAY_R_DROP = 8
_FEWEST_EPOCHS, _MOST_EPOCHS = 5, 60
_TRAINED_TOKENS_FOR_EACH_VALIDATED = 25


class Planner:
    """Plans around the user's own flags, and leaves out any setting that they give."""

    def __init__(
        self, data: Path, user: Flags, most_repeats: int = MOST_REPEATS, on_gpu: bool = False
    ) -> None:
        self._user = user
        self._schedule = Schedule(data, user, most_repeats, on_gpu=on_gpu)
        self._valid_tokens = count_tokens(data, "valid")
        codec = TextCodec.load(data)
        self._joint = list(codec.source.vocabulary) == list(codec.target.vocabulary)

        #: The size and the use of R-Drop, where they are not ours to choose.
        self._size: Settings | None = None
        if width := user.get("--encoder-embed-dim", int, 0):
            fitting = (size for size in (_WIDE, _MEDIUM) if width >= size["encoder_embed_dim"])
            self._size = next(fitting, _NARROW)
        self._r_drop = bool(user.get("--r-drop", float, 0.0)) if "--r-drop" in user else None
        if user.get("--criterion", str, "fused_cross_entropy") != "fused_cross_entropy":
            self._r_drop = False

    def lasting(self, epochs: int | None = None, updates: int | None = None) -> list[str]:
        """Plan a run of a given length. By default, a smaller corpus gets more epochs."""
        tokens = self._schedule.tokens
        usual = min(max(13_000 / math.sqrt(tokens), _FEWEST_EPOCHS), _MOST_EPOCHS)
        updates = self._schedule.length(round(usual), epochs, updates)
        size = _WIDE if tokens >= _LARGE_CORPUS else _NARROW
        r_drop = self._schedule.epochs_in(updates) >= _EPOCHS_TO_REPAY_R_DROP
        return self._flags(*self._allowed(size, r_drop), updates)

    def within(self, affordable: Callable[[Sequence[str]], int]) -> list[str]:
        """Plan the costliest model that has time to repay its cost.

        `affordable` says how many updates there is time for, given a model's flags.
        """
        tokens, most = self._schedule.tokens, self._schedule.length(_MOST_EPOCHS, None, None)
        at_best = min(affordable(self._flags(*self._allowed(_NARROW, False), most)), most)
        some, more = _TOKENS_TO_REPAY_WIDTH, _TOKENS_TO_REPAY_MORE_WIDTH
        choices = [(_WIDE, True, some), (_NARROW, True, 0)]
        if tokens >= _LARGE_CORPUS:
            choices = [(_WIDE, True, more), (_WIDE, False, more), (_MEDIUM, False, some)]
        for size, r_drop, to_repay in [*choices, (_NARROW, False, 0)]:
            size, r_drop = self._allowed(size, r_drop)
            needed = max(
                _EPOCHS_TO_REPAY_R_DROP if r_drop and self._r_drop is None else 0,
                0 if self._size else to_repay / tokens,
            )
            if needed <= self._schedule.epochs_in(at_best):
                updates = min(affordable(self._flags(size, r_drop, most)), most)
                if self._schedule.epochs_in(updates) >= needed:
                    break
        # A budget leaves validation a fixed share of the time, so a large set gets fewer turns.
        trained = self._schedule.epochs_in(updates) * tokens
        turns = int(trained / self._valid_tokens / _TRAINED_TOKENS_FOR_EACH_VALIDATED)
        return self._flags(size, r_drop, updates, min(max(turns, 1), VALIDATIONS))

    def _allowed(self, size: Settings, r_drop: bool) -> tuple[Settings, bool]:
        """Replace our choice of size and of R-Drop by the user's, where they have made one."""
        return self._size or size, r_drop if self._r_drop is None else self._r_drop

    def _flags(
        self, size: Settings, r_drop: bool, updates: int, validations: int = VALIDATIONS
    ) -> list[str]:
        epochs = self._schedule.epochs_in(updates)
        # Adam needs about half of Muon's rate.
        rate = size["lr"] / (1 if self._user.get("--optimizer", str, "muon") == "muon" else 2)
        # Decay makes the weights forget after 1 / (rate × decay) updates: not within an epoch.
        in_an_epoch = self._user.get("--lr", _highest, rate) * self._schedule.updates_in(1)
        most_decay = round(1 / max(in_an_epoch, 1), 4)
        settings = (
            {
                "share_all_embeddings": self._joint,
                "dropout": 0.1 if epochs < 12 else 0.15 if epochs < 28 else 0.25,
                "r_drop": r_drop and 3,
                "weight_decay": min(0.2 if r_drop else 0.3, most_decay),
            }
            | size
            | {"lr": rate}
        )
        return [*as_flags(settings, self._user), *self._schedule.flags(updates, validations)]


def _highest(rates: str) -> float:
    """Read `--lr`, which may give a rate for each epoch."""
    return max(map(float, rates.strip("[](), ").split(",")))


@dataclass(frozen=True)
class Plan:
    """What a recipe asks of the planner."""

    data: Path
    #: The fairseq-train command that the planned flags complete.
    command: Sequence[str]
    user: Flags
    #: The epochs or the updates that the user asked for, if any.
    length: tuple[int | None, int | None]
    #: The time for training `models` such models, or 0.
    minutes: float
    models: int
    #: A model folder to fine-tune.
    parent: Path | None
    #: Whether the synthetic pairs are a teacher's. Those are as good as the real ones.
    is_distilling: bool

    def write(self, out: Path) -> None:
        """Choose the flags, and write one on each line."""
        budget, processes = Budget(self.minutes, self.models), Processes()
        repeats = 1 if self.is_distilling else MOST_REPEATS
        planner: Planner | TuningPlanner
        if self.parent:
            shape = processes.result_of(partial(shape_of, self.parent))
            planner = TuningPlanner(self.data, self.user, shape, repeats)
        else:
            on_gpu = "--cpu" not in self.user and torch_has_gpu()
            planner = Planner(self.data, self.user, repeats, on_gpu)

        @cache
        def speed(*flags: str) -> float:
            trial = runnable([*self.command, *flags, *self.user.words], self.user, processes)
            return trial_speed(trial, processes)

        def affordable(flags: Sequence[str]) -> int:
            return budget.updates(speed(*flags))

        save_lines(
            out, planner.within(affordable) if self.minutes else planner.lasting(*self.length)
        )
