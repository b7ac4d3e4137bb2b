"""The `ctranslate2` engine: a Transformer with int8 weights. Nothing here imports torch."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import ctranslate2

from fairseq_ext.compat.ctranslate2_forking import ForkSafe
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

_BATCH_PIECES = 300


def open_engine(
    folder: Path, direction: tuple[str, str], device: str | None, exact: bool
) -> Engine:
    """The folder holds fairseq's weights too, for `exact` and for a GPU."""
    on_cpu = device == "cpu" if device else not ctranslate2.get_cuda_device_count()
    if exact or not on_cpu:
        return engines.open_engine("fairseq", folder, direction, device, exact)
    return CTranslate2Engine(folder, CodecTokenizer(TextCodec.load(folder)))


class CTranslate2Engine(Engine):
    """Every translation begins with the pieces of `prefix`, which are then left out of it."""

    def __init__(
        self,
        folder: Path,
        tokenizer: Tokenizer,
        prefix: Sequence[str] = (),
        suppressed: Sequence[str] = ("<s>", "<blank>"),
        compute_type: str = "default",
    ) -> None:
        self.tokenizer = tokenizer
        self._prefix = list(prefix)
        self._suppressed = [[piece] for piece in suppressed]
        # A batch for each core is faster than all cores on each batch.
        self.concurrency = default_cores()
        threads = {"inter_threads": self.concurrency, "intra_threads": 1}
        with loading(str(folder / "model.bin")):
            self._model = ForkSafe(
                partial(
                    ctranslate2.Translator,
                    str(folder.resolve()),
                    compute_type=compute_type,
                    **threads,
                )
            )

    def search(self, sources: list[Pieces], search: Search) -> list[list[Found]]:
        pending: dict[Pieces, ctranslate2.AsyncTranslationResult] = {}
        for batch in batches_by_length(sources, _BATCH_PIECES):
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
                suppress_sequences=self._suppressed,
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
        for batch in batches_by_length(sources, _BATCH_PIECES):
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
            (
                -score / (len(pieces) - start + 1) ** penalty,
                Found(pieces[start:], score, rows[start:]),
            )
            for pieces, score, rows in zip(result.hypotheses, scores, attention, strict=True)
        ]
        return [one for _, one in sorted(found, key=lambda pair: pair[0])]
