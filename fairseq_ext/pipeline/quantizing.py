"""A Transformer checkpoint to CTranslate2's files: int8 weights, and a lexical shortlist."""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fairseq_ext.pipeline.shortlist import write_shortlist
from fairseq_ext.text.codec import TextCodec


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

    with TemporaryDirectory(dir=folder) as scratch:
        converter = FairseqConverter(str(checkpoint), str(codec.folder))
        converted = Path(converter.convert(f"{scratch}/converted", quantization="int8"))
        for path in list(converted.iterdir()):
            path.replace(folder / path.name)
    write_shortlist(codec, folder)
