"""CTranslate2's converter, stopped before it quantises, so that we can do that ourselves."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any


def let_converter_read(architecture: str) -> None:
    """Pass an architecture off as fairseq's Transformer, since the converter goes by the name."""
    from fairseq.models import ARCH_MODEL_NAME_REGISTRY

    ARCH_MODEL_NAME_REGISTRY[architecture] = "transformer"


def fairseq_spec(checkpoint: Path, data: Path, written: Sequence[int] | None) -> Any:
    """Read a Transformer into a specification with floating-point weights.

    Its decoder keeps only the pieces whose numbers are in `written`, if that is given.
    """
    from ctranslate2.converters import FairseqConverter

    spec = FairseqConverter(str(checkpoint), str(data))._load()
    if written is not None:
        vocabularies = spec._vocabularies["target"]
        vocabularies[0] = [vocabularies[0][number] for number in written]
        for layer in (spec.decoder.embeddings, spec.decoder.projection):
            layer.weight = layer.weight[list(written)]
    spec.validate()
    spec.optimize()  # A shared weight becomes the name of its twin.
    return spec
