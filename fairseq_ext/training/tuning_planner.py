"""Chooses the rate, regularisation and length of fine-tuning, from the parent and the corpus."""

import math
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fairseq_ext.corpus.report import Report
from fairseq_ext.errors import InputError
from fairseq_ext.pretrained.origin import is_pretrained
from fairseq_ext.training.flags import Flags, as_flags
from fairseq_ext.training.schedule import Schedule

Settings = dict[str, Any]

_OWN: Settings = {"lr": 0.0007, "dropout": 0.1, "label_smoothing": 0.1, "rehearsal": 1}
_PRETRAINED: Settings = {"lr": 0.001, "dropout": 0.2, "label_smoothing": 0.1}
#: A handful of pairs is to be learnt by heart, and all else is to stay as it is.
_HANDFUL: Settings = {"lr": 0.001, "dropout": 0, "label_smoothing": 0}
#: The weight of rehearsal for a handful is this over its tokens, so that each of those pulls
#: equally hard against the parent, and is kept within these bounds.
_REHEARSAL_BY_TOKENS, _LEAST_REHEARSAL, _MOST_REHEARSAL = 1600, 4, 20

#: The fewest epochs and updates for a handful. A large model needs fewer to learn it.
_BY_HEART, _BY_HEART_PRETRAINED = (80, 200), (30, 60)
_FEWEST_EPOCHS, _MOST_EPOCHS = 2, 15
_SMALLEST_BATCH, _LARGEST_BATCH = 512, 1024  # tokens; a large model's memory grows with it
_VALIDATIONS = 4


class TuningPlanner:
    """Plans around the user's own flags, as `Planner` does for a new model."""

    def __init__(self, data: Path, user: Flags, shape: Settings, most_repeats: int) -> None:
        """`shape` has the settings that the parent must keep."""
        self._user = user
        self._is_handful = Report.load(data).handful
        self._is_pretrained = is_pretrained(data)
        batch = _LARGEST_BATCH if self._is_handful else _SMALLEST_BATCH, _LARGEST_BATCH
        self._schedule = Schedule(data, user, most_repeats, batch)
        usual = _HANDFUL if self._is_handful else _PRETRAINED if self._is_pretrained else _OWN
        self._settings = shape | usual
        if self._is_handful:
            weight = round(_REHEARSAL_BY_TOKENS / self._schedule.tokens)
            self._settings["rehearsal"] = min(max(weight, _LEAST_REHEARSAL), _MOST_REHEARSAL)

    def lasting(self, epochs: int | None = None, updates: int | None = None) -> list[str]:
        """Plan a run of a given length. By default, a smaller corpus gets more epochs."""
        schedule = self._schedule
        if self._is_handful:
            passes, steps = _BY_HEART_PRETRAINED if self._is_pretrained else _BY_HEART
            usual = max(passes, math.ceil(schedule.epochs_in(steps)))
        else:
            scale = 900 if self._is_pretrained else 4000
            usual = round(min(max(scale / schedule.tokens**0.5, _FEWEST_EPOCHS), _MOST_EPOCHS))
        return self._flags(schedule.length(usual, epochs, updates))

    def within(self, affordable: Callable[[Sequence[str]], int]) -> list[str]:
        """Plan the usual run, or as much of it as there is time for."""
        usual = self.lasting()
        most = Flags(usual).get("--max-update", int, 0)
        return self._flags(min(affordable(usual), most))

    def _flags(self, updates: int) -> list[str]:
        # The best checkpoint on other text would be one that hasn't learnt the corrections.
        validations = 1 if self._is_handful else _VALIDATIONS
        return [*as_flags(self._settings, self._user), *self._schedule.flags(updates, validations)]


def shape_of(model: Path) -> Settings:
    """Read the settings that a model must keep when it is fine-tuned."""
    if is_pretrained(model):
        return {}  # Its data folder has the network.
    from fairseq_ext.training.export import architecture

    settings = architecture(model)
    if not isinstance(settings, Namespace) or settings.arch != "lowres_transformer":
        raise InputError(f"{model} is not a lowres_transformer, so --from can't fine-tune it")
    sided = "layers embed_dim ffn_embed_dim attention_heads normalize_before learned_pos"
    names = [
        *(f"{side}_{name}" for side in ("encoder", "decoder") for name in sided.split()),
        *("share_decoder_input_output_embed", "share_all_embeddings", "activation_fn"),
        *("layernorm_embedding", "no_scale_embedding", "no_token_positional_embeddings"),
    ]
    return {name: getattr(settings, name, False) for name in names}
