"""The Transformer that `recipe train` builds for a corpus, as flags for fairseq-train.

docs/training.md has the trials behind the numbers.
"""

import math
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairseq_ext.errors import InputError
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.training.budget import Budget
from fairseq_ext.training.schedule import Schedule

Settings = dict[str, Any]

_ALWAYS: Settings = {
    "arch": "lowres_transformer",
    "criterion": "fused_cross_entropy",
    "label_smoothing": 0.1,
    "optimizer": "muon",
    "adam_betas": "(0.9, 0.98)",
    "clip_norm": 1,
    "encoder_layers": 4,
    "decoder_layers": 2,
    "encoder_normalize_before": True,
    "decoder_normalize_before": True,
    "share_decoder_input_output_embed": True,
}
_NARROW: Settings = {"encoder_embed_dim": 128, "encoder_ffn_embed_dim": 512, "lr": 0.01}
_WIDE: Settings = {"encoder_embed_dim": 256, "encoder_ffn_embed_dim": 768, "lr": 0.007}
_FINE_TUNING: Settings = {"lr": 0.002}

_LARGE_CORPUS = 2_000_000  # tokens
_TOKENS_TO_REPAY_WIDTH = 7_000_000  # over all epochs
_EPOCHS_TO_REPAY_R_DROP = 8
_FEWEST_EPOCHS, _MOST_EPOCHS = 5, 60


class Planner:
    def __init__(self, data: Path, parent: Path | None = None) -> None:
        """`parent` is a model folder to fine-tune."""
        self._data = data
        self._schedule = Schedule(data)
        self._parent = _shape_of(parent) | _FINE_TUNING if parent else None
        codec = TextCodec.load(data)
        self._joint = list(codec.source.vocabulary) == list(codec.target.vocabulary)

    def lasting(self, epochs: int | None = None, updates: int | None = None) -> list[str]:
        """With neither, the fewer tokens the corpus has, the more epochs."""
        tokens, epoch = self._schedule.tokens, self._schedule.updates_in_epoch
        usual = min(max(13_000 / math.sqrt(tokens), _FEWEST_EPOCHS), _MOST_EPOCHS)
        updates = updates or epoch * (epochs or round(usual / 2 if self._parent else usual))
        size = self._parent or (_WIDE if tokens >= _LARGE_CORPUS else _NARROW)
        return self._flags(size, updates, r_drop=updates >= _EPOCHS_TO_REPAY_R_DROP * epoch)

    def within(self, budget: Budget, user_flags: Sequence[str]) -> list[str]:
        """The costliest model that has time to repay its cost."""
        tokens, epoch = self._schedule.tokens, self._schedule.updates_in_epoch
        second_best = (_WIDE, False) if tokens >= _LARGE_CORPUS else (_NARROW, True)
        choices = [(_WIDE, True), second_best, (_NARROW, False)]
        if self._parent:
            choices = [(self._parent, True), (self._parent, False)]
        for size, r_drop in choices:
            needed = max(
                _EPOCHS_TO_REPAY_R_DROP if r_drop else 0,
                _TOKENS_TO_REPAY_WIDTH / tokens if size is _WIDE else 0,
            )
            if needed <= _MOST_EPOCHS:
                trial = self._flags(size, _MOST_EPOCHS * epoch, r_drop)
                updates = budget.updates(self._data, [*trial, *user_flags])
                if updates >= needed * epoch:
                    break
        return self._flags(size, min(updates, _MOST_EPOCHS * epoch), r_drop)

    def _flags(self, size: Settings, updates: int, r_drop: bool) -> list[str]:
        epochs = updates / self._schedule.updates_in_epoch
        settings = _ALWAYS | {
            "share_all_embeddings": self._joint,
            "dropout": 0.1 if epochs < 12 else 0.15 if epochs < 28 else 0.25,
            "r_drop": r_drop and 3,
            "weight_decay": 0.2 if r_drop else 0.3,
        }
        flags = {"--" + name.replace("_", "-"): value for name, value in (settings | size).items()}
        given = (f if v is True else f"{f}={v}" for f, v in flags.items() if v is not False)
        return [*given, *self._schedule.flags(updates)]


def _shape_of(model: Path) -> Settings:
    from fairseq_ext.training.export import architecture

    settings = architecture(model)
    if not isinstance(settings, Namespace) or settings.arch != _ALWAYS["arch"]:
        raise InputError(f"{model} is not a {_ALWAYS['arch']}, so --from can't fine-tune it")
    sided = "layers embed_dim ffn_embed_dim attention_heads normalize_before learned_pos"
    names = [
        *(f"{side}_{name}" for side in ("encoder", "decoder") for name in sided.split()),
        *("share_decoder_input_output_embed", "share_all_embeddings", "activation_fn"),
        *("layernorm_embedding", "no_scale_embedding", "no_token_positional_embeddings"),
    ]
    return {name: getattr(settings, name, False) for name in names}
