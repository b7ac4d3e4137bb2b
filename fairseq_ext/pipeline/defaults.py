"""The Transformer that `recipe train` builds for a corpus, as flags for fairseq-train.

The numbers come from `benchmarks/trials.sh`; docs/training.md gives the results.
"""

import math
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_ext.errors import InputError
from fairseq_ext.pipeline.budget import updates_per_second
from fairseq_ext.pipeline.schedule import Schedule
from fairseq_ext.text.codec import TextCodec

Settings = dict[str, Any]

_WANTED_BATCHES = 100
_FEWEST_EPOCHS_FOR_R_DROP = 8
_ALWAYS: Settings = {
    "arch": "lowres_transformer",
    "criterion": "fused_cross_entropy",
    "label_smoothing": 0.1,
    "optimizer": "muon",
    "adam_betas": "(0.9, 0.98)",
    "clip_norm": 1,
}
_EACH_SIDE = (
    "layers",
    "embed_dim",
    "ffn_embed_dim",
    "attention_heads",
    "normalize_before",
    "learned_pos",
)
_SHAPE = [
    *(f"{side}_{name}" for side in ("encoder", "decoder") for name in _EACH_SIDE),
    *("share_decoder_input_output_embed", "share_all_embeddings", "activation_fn"),
    *("layernorm_embedding", "no_scale_embedding", "no_token_positional_embeddings"),
]


@dataclass(frozen=True)
class Length:
    """At most one of these. With none, the corpus decides."""

    epochs: int | None = None
    updates: int | None = None
    seconds: float | None = None


def plan(
    data: Path, length: Length, parent: Path | None = None, user_flags: Sequence[str] = ()
) -> list[str]:
    """`parent` is a model folder to fine-tune. `user_flags` matter only for the timing."""
    schedule = Schedule(data, _WANTED_BATCHES)
    shape = _shape_of(parent) if parent else _shape(schedule.tokens, TextCodec.load(data))

    def flags(updates: int, r_drop: bool) -> list[str]:
        epochs = updates / schedule.updates_in_epoch
        learning = _learning(epochs, r_drop, fine_tuning=parent is not None)
        return [*_as_flags(_ALWAYS | shape | learning), *schedule.flags(updates)]

    fewest_for_r_drop = _FEWEST_EPOCHS_FOR_R_DROP * schedule.updates_in_epoch
    if length.seconds is None:
        epochs = length.epochs or _epochs(schedule.tokens, fine_tuning=parent is not None)
        updates = length.updates or epochs * schedule.updates_in_epoch
        return flags(updates, updates >= fewest_for_r_drop)

    for r_drop in (True, False):
        speed = updates_per_second(data, [*flags(fewest_for_r_drop, r_drop), *user_flags])
        updates = max(round(speed * length.seconds), 1)
        if updates >= fewest_for_r_drop:
            break
    return flags(updates, r_drop)


def _shape(tokens: int, codec: TextCodec) -> Settings:
    layers, width, inner = (4, 128, 512) if tokens < 2_000_000 else (6, 256, 1024)
    return {
        "encoder_layers": layers,
        "decoder_layers": 2,
        "encoder_embed_dim": width,
        "encoder_ffn_embed_dim": inner,
        "encoder_normalize_before": True,
        "decoder_normalize_before": True,
        "share_decoder_input_output_embed": True,
        "share_all_embeddings": list(codec.source.vocabulary) == list(codec.target.vocabulary),
    }


def _shape_of(model: Path) -> Settings:
    from fairseq_ext.pipeline.model_folder import architecture

    settings = architecture(model)
    if not isinstance(settings, Namespace) or settings.arch != _ALWAYS["arch"]:
        raise InputError(f"{model} is not a {_ALWAYS['arch']}, so --from can't fine-tune it")
    return {name: getattr(settings, name, False) for name in _SHAPE}


def _epochs(tokens: int, fine_tuning: bool) -> int:
    epochs = min(max(20_000 / math.sqrt(tokens), 5), 60)
    return round(epochs / 3 if fine_tuning else epochs)


def _learning(epochs: float, r_drop: bool, fine_tuning: bool) -> Settings:
    return {
        "lr": 0.002 if fine_tuning else 0.01,
        "weight_decay": 0.2,
        "dropout": 0.1 if epochs < 15 else 0.2,
        "r_drop": 3 if r_drop else 0,
    }


def _as_flags(settings: Settings) -> list[str]:
    flags = {"--" + name.replace("_", "-"): value for name, value in settings.items()}
    return [
        flag if value is True else f"{flag}={value}"
        for flag, value in flags.items()
        if value is not False
    ]
