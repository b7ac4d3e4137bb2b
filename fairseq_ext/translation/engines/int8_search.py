"""The `ctranslate2` engine: a Transformer with int8 weights. Nothing here imports torch."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import ctranslate2

from fairseq_ext.compat.ctranslate2_forking import ForkSafe
from fairseq_ext.devices import open_ctranslate2
from fairseq_ext.errors import loading
from fairseq_ext.hardware import default_cores
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.translation import engines
from fairseq_ext.translation.engines.base import (
    Engine,
    Found,
    Pieces,
    Search,
    Tokenizer,
    batches_by_length,
)
from fairseq_ext.translation.engines.codec_tokenizer import CodecTokenizer

_BATCH_PIECES = {"cpu": 300, "cuda": 6000}


def open_engine(
    folder: Path, direction: tuple[str, str], device: str | None, exact: bool
) -> Engine:
    """The folder holds fairseq's weights too, for `exact`."""
    if exact:
        return engines.open_engine("fairseq", folder, direction, device, exact)
    return CTranslate2Engine(folder, device, CodecTokenizer(TextCodec.load(folder)))


class CTranslate2Engine(Engine):
    """Searches with a CTranslate2 model in int8.

    Every translation begins with the pieces of `prefix`, which are then left out of it.
    """

    def __init__(
        self, folder: Path, device: str | None, tokenizer: Tokenizer, prefix: Sequence[str] = ()
    ) -> None:
        self.tokenizer = tokenizer
        self._prefix = list(prefix)
        with loading(str(folder / "model.bin")):
            self._model = open_ctranslate2(
                device, lambda name: ForkSafe(partial(_open, folder, name))
            )
        self.concurrency = self._model.get().num_translators
        self._batch = _BATCH_PIECES[self._model.get().device]

    def search(self, sources: list[Pieces], search: Search) -> list[list[Found]]:
        pending: dict[Pieces, ctranslate2.AsyncTranslationResult] = {}
        for batch in batches_by_length(sources, self._batch):
            results = self._model.get().translate_batch(
                list(map(list, batch)),
                target_prefix=[self._prefix] * len(batch) if self._prefix else None,
                asynchronous=True,
                beam_size=search.beam,
                # With a penalty it would stop once `beam` hypotheses have ended, even if those
                # are poor and the likeliest is still incomplete. So we apply ours afterwards.
                length_penalty=0,
                num_hypotheses=search.beam,
                return_scores=True,
                return_attention=search.attention,
                max_input_length=0,
                min_decoding_length=len(self._prefix) + 1,
                max_decoding_length=len(self._prefix)
                + self.tokenizer.longest_translation(batch[0]),
                disable_unk=True,
                suppress_sequences=[["<s>"], ["<blank>"]],
            )
            pending.update(zip(batch, results, strict=True))
        penalty = self.length_penalty(search)
        ranked = [self._ranked(pending[source].result(), penalty) for source in sources]
        if search.attention and not self._prefix:
            for found, row in zip(ranked, self._first_attention(sources), strict=True):
                found[:] = (one._replace(attention=[row, *one.attention[1:]]) for one in found)
        return ranked

    def _first_attention(self, sources: list[Pieces]) -> list[list[float]]:
        """Beam search returns another sentence's attention for the first step, so repeat that."""
        rows: dict[Pieces, list[float]] = {}
        for batch in batches_by_length(sources, self._batch):
            results = self._model.get().translate_batch(
                list(map(list, batch)), beam_size=1, max_decoding_length=1, return_attention=True
            )
            rows.update(zip(batch, (result.attention[0][0] for result in results), strict=True))
        return [rows[source] for source in sources]

    def _ranked(self, result: ctranslate2.TranslationResult, penalty: float) -> list[Found]:
        """Rank as fairseq does, counting the end of the sentence as a piece."""
        start, scores = len(self._prefix), result.scores
        attention = result.attention or [()] * len(scores)
        found = [
            Found(pieces[start:], score, rows[start:])
            for pieces, score, rows in zip(result.hypotheses, scores, attention, strict=True)
        ]
        return sorted(
            found, key=lambda one: -(one.log_probability or 0) / (len(one.pieces) + 1) ** penalty
        )


def _open(folder: Path, device: str) -> ctranslate2.Translator:
    """Load the model on a device that is named as for torch, such as `cpu` or `cuda:1`."""
    kind, _, index = device.partition(":")
    # On a CPU, a batch for each core is faster than all cores on each batch.
    batches = default_cores() if kind == "cpu" else 1
    model = ctranslate2.Translator(
        str(folder.resolve()),
        kind,
        device_index=int(index or 0),
        inter_threads=batches,
        intra_threads=1,
    )
    if kind != "cpu":  # It looks for cuBLAS only when it first multiplies.
        model.translate_batch([["<unk>"]], max_decoding_length=1)
    return model
