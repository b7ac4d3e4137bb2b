"""A hybrid translator's parts, and their files in a model folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from torch import Tensor

from fairseq_ext.errors import InputError, loading
from fairseq_ext.hybrid.candidates import Phrasebook
from fairseq_ext.hybrid.context import Reader
from fairseq_ext.hybrid.decoder import WEIGHTS, Fluency, Lattice, decode
from fairseq_ext.hybrid.dictionary import LISTED_SCORES
from fairseq_ext.hybrid.phrases import SCORES, PhraseTable
from fairseq_ext.ngrams.model import NgramModel
from fairseq_ext.ngrams.snapshot import from_arrays, to_arrays
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.storage import copy_into, read_json, write_json
from fairseq_ext.text.codec import FIRST_TOKEN, TextCodec

_TABLES, _WEIGHTS = "tables.safetensors", "weights.json"
_LARGEST_WEIGHT = 1000


@dataclass
class Hybrid:
    codec: TextCodec
    reader: Reader
    phrasebook: Phrasebook
    language_model: NgramModel
    weights: Array

    def search(self, sentence: Sequence[str], vectors: Tensor | None) -> Lattice:
        """Translate a sentence, given the `reader`'s vectors for it."""
        reading = self.reader.read(sentence, vectors)
        return decode(sentence, reading, self.phrasebook, self.fluency, self.weights)

    @cached_property
    def fluency(self) -> Fluency:
        return Fluency.of(self.language_model, FIRST_TOKEN + len(self.codec.target.vocabulary))

    def save(self, folder: Path) -> None:
        book = self.phrasebook
        arrays = [book.orientations, *book.table, *book.listed, *to_arrays(self.language_model)]
        named = {f"{number:02}": np.ascontiguousarray(one) for number, one in enumerate(arrays)}
        (folder / _TABLES).write_bytes(safetensors.numpy.save(named))
        self.reader.save(folder)
        write_json(folder / _WEIGHTS, dict(zip(WEIGHTS, self.weights.tolist(), strict=True)))
        copy_into(folder, self.codec.files)

    @classmethod
    def load(cls, folder: Path) -> Self:
        codec = TextCodec.load(folder)
        vocabulary, parts = FIRST_TOKEN + len(codec.target.vocabulary), len(PhraseTable._fields)
        with loading(str(folder / _TABLES)):
            orientations, *rest = (
                a for _, a in sorted(safetensors.numpy.load_file(folder / _TABLES).items())
            )
            table, listed = PhraseTable(*rest[:parts]), PhraseTable(*rest[parts : 2 * parts])
            language_model = from_arrays(*rest[2 * parts :])
            if not (
                language_model
                and table.is_sound(len(SCORES), vocabulary)
                and listed.is_sound(len(LISTED_SCORES), vocabulary)
                and orientations.shape == (len(table.scores) + 1, 2, 3)
            ):
                raise ValueError("its arrays don't fit together")
        phrasebook = Phrasebook(codec, table, orientations, listed)
        weights = _read_weights(folder / _WEIGHTS)
        return cls(codec, Reader.load(folder, codec), phrasebook, language_model, weights)


def _read_weights(path: Path) -> Array:
    with loading(str(path)):
        stored = read_json(path)
        weights = np.array([float(stored[name]) for name in WEIGHTS])
    if not (abs(weights) < _LARGEST_WEIGHT).all():
        raise InputError(f"{path} has a weight beyond {_LARGEST_WEIGHT:,}")
    return weights
