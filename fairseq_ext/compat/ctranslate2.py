"""CTranslate2's converter, stopped before it quantises, and its translator after a fork."""

import ctypes
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch
from weakref import WeakSet


class ForkSafe:
    """Holds a translator, and opens it again in a forked process, where its threads are gone."""

    def __init__(self, open_translator: Callable[[], Any]) -> None:
        self._open = open_translator
        self._translator = open_translator()
        _OPEN.add(self)

    def get(self) -> Any:
        if self._translator is None:
            self._translator = self._open()
        return self._translator

    def abandon(self) -> None:
        """Drop the translator without freeing it, which would wait for its threads for ever."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._translator))
        self._translator = None


_OPEN: WeakSet[ForkSafe] = WeakSet()
os.register_at_fork(after_in_child=lambda: list(map(ForkSafe.abandon, _OPEN)))


def fairseq_spec(checkpoint: Path, data: Path, written: Sequence[int] | None) -> Any:
    """Read a Transformer into a specification with floating-point weights.

    Its decoder keeps only the pieces whose numbers are in `written`, if that is given.
    """
    from ctranslate2.converters import FairseqConverter
    from fairseq.models import ARCH_MODEL_NAME_REGISTRY

    # The converter decides by this name whether it can read a checkpoint, and it can.
    with patch.dict(ARCH_MODEL_NAME_REGISTRY, lowres_transformer="transformer"):
        spec = FairseqConverter(str(checkpoint), str(data))._load()
    if written is not None:
        vocabularies = spec._vocabularies["target"]
        vocabularies[0] = [vocabularies[0][number] for number in written]
        for layer in (spec.decoder.embeddings, spec.decoder.projection):
            layer.weight = layer.weight[list(written)]
    spec.validate()
    spec.optimize()  # A shared weight becomes the name of its twin.
    return spec
