"""Converts a Transformer to CTranslate2's files, with int8 weights."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_ext.compat.ctranslate2 import fairseq_spec
from fairseq_ext.corpus.indexed import MADE_PAIRS
from fairseq_ext.hardware import LARGEST_INT8_WEIGHT
from fairseq_ext.text.codec import FIRST_TOKEN, STAND_INS, TextCodec


def can_run(settings: Any) -> bool:
    """Whether CTranslate2 has the model that these settings of a checkpoint describe."""
    if not isinstance(settings, Namespace):
        return False
    alike = ("normalize_before", "attention_heads", "embed_dim")
    return (
        settings.arch in ("lowres_transformer", "transformer")
        and settings.activation_fn in ("relu", "gelu")
        and all(vars(settings)[f"encoder_{n}"] == vars(settings)[f"decoder_{n}"] for n in alike)
        and settings.decoder_input_dim == settings.decoder_output_dim == settings.decoder_embed_dim
        and min(settings.max_source_positions, settings.max_target_positions) >= 1024
        and not settings.no_token_positional_embeddings
        and not (settings.no_cross_attention or settings.cross_self_attention)
        and not settings.adaptive_softmax_cutoff
    )


def write_quantized(checkpoint: Path, data: TextCodec, folder: Path, prune: bool) -> None:
    """Convert a fairseq Transformer. With `prune`, it can write only what `data`'s targets hold.

    That saves scoring the source's pieces if both languages share a vocabulary.
    """
    written = _target_pieces(data) if prune else None
    save_quantized(fairseq_spec(checkpoint, data.folder, written), folder)


def _target_pieces(data: TextCodec) -> list[int] | None:
    files = [Path(f"{data.dataset(split, data.target)}.bin") for split in ("train", MADE_PAIRS)]
    if not files[0].is_file():
        return None
    used = np.arange(FIRST_TOKEN + len(data.target.vocabulary)) < FIRST_TOKEN
    used[data.target.numbers(STAND_INS)] = True
    for path in filter(Path.is_file, files):
        used[np.memmap(path, "<i4", "r")] = True
    return np.flatnonzero(used).tolist()


def save_quantized(spec: Any, folder: Path) -> None:
    from ctranslate2.specs.model_spec import visit_spec

    visit_spec(spec, _quantize)
    spec.save(str(folder))


def _quantize(layer: Any, name: str, weight: Any) -> None:
    """Round a layer's weight matrix to int8, with a scale for each row."""
    from ctranslate2.specs.model_spec import NumpyVariable

    if name.endswith("/weight") and hasattr(layer, "weight_scale") and not isinstance(weight, str):
        rows = weight.to("float32").numpy()
        scale = LARGEST_INT8_WEIGHT / abs(rows).max(axis=1).clip(min=1e-12)
        layer.weight = NumpyVariable(np.rint(rows * scale[:, None]).astype(np.int8))
        layer.weight_scale = NumpyVariable(scale)
