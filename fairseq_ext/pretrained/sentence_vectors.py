"""Vectors for the pieces of sentences, from a multilingual encoder. Their mean is the sentence's
vector, so one pass of the encoder serves for both."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from numpy.typing import NDArray

from fairseq_ext.modules.precision import default_device
from fairseq_ext.pretrained.encoder import PretrainedEncoder, padded_width

_BATCH_PIECES = 1024


class SentenceEncoder:
    def __init__(self, name_or_folder: str) -> None:
        self._encoder = _PieceEncoder.fetch_frozen(name_or_folder, default_device())

    def __call__(self, sentences: Sequence[str]) -> list[NDArray[np.int8]]:
        """For each sentence, `pieces × C` vectors. Only their directions mean anything."""
        pieces = {sentence: self._encoder.cut(sentence) for sentence in sentences}
        vectors: dict[str, NDArray[np.int8]] = {}
        by_length = sorted(pieces, key=lambda sentence: len(pieces[sentence]))
        for width, group in groupby(by_length, lambda text: padded_width(len(pieces[text]) + 2)):
            alike, size = list(group), max(_BATCH_PIECES // width, 1)
            for start in range(0, len(alike), size):
                batch = alike[start : start + size]
                rows = self._encoder.embed([pieces[sentence] for sentence in batch])
                for sentence, row in zip(batch, rows, strict=True):
                    vectors[sentence] = row[: len(pieces[sentence])].copy()
        return [vectors[sentence] for sentence in sentences]


class _PieceEncoder(PretrainedEncoder):
    def cut(self, sentence: str) -> list[int]:
        """At least one piece, and no more than the encoder has positions for."""
        pieces: list[int] = self._tokenizer.encode(sentence, add_special_tokens=False).ids
        return pieces[: self.most_pieces] or self.split(["?"])[0]

    @torch.inference_mode()
    def embed(self, sentences: list[list[int]]) -> NDArray[np.int8]:
        """The top layer, `batch × pieces × C`, with each vector scaled to fill a byte."""
        framed = [self.frame([[piece] for piece in pieces]) for pieces in sentences]
        states = self(framed, [self.depth])[:, :, 0]
        states *= 127 / states.abs().amax(2, keepdim=True).clamp(min=1e-9)
        return states.round().to("cpu", torch.int8).numpy()
