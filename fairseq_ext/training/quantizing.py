"""A Transformer checkpoint to CTranslate2's files: int8 weights, and a lexical shortlist."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_ext.text.codec import TextCodec
from fairseq_ext.training.shortlist import write_shortlist

#: Not 127: a CPU without VNNI adds two products in 16 bits, and those would overflow.
_LARGEST_WEIGHT = 63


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


def write_quantized(checkpoint: Path, codec: TextCodec, folder: Path) -> None:
    """`codec` is the data folder's."""
    from ctranslate2.converters import FairseqConverter
    from ctranslate2.specs.model_spec import visit_spec

    model = FairseqConverter(str(checkpoint), str(codec.folder))._load()
    model.validate()
    model.optimize()  # A shared weight becomes the name of its twin.
    visit_spec(model, _quantize)
    model.save(str(folder))
    write_shortlist(codec, folder)


def _quantize(layer: Any, name: str, weight: Any) -> None:
    """To int8, with a scale for each row."""
    from ctranslate2.specs.model_spec import NumpyVariable

    if name.endswith("/weight") and hasattr(layer, "weight_scale") and not isinstance(weight, str):
        rows = weight.to("float32").numpy()
        scale = _LARGEST_WEIGHT / abs(rows).max(axis=1).clip(min=1e-12)
        layer.weight = NumpyVariable(np.rint(rows * scale[:, None]).astype(np.int8))
        layer.weight_scale = NumpyVariable(scale)
