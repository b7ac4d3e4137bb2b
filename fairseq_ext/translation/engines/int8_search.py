"""A model folder, searched by CTranslate2 on the CPU. Nothing here imports torch."""

from pathlib import Path

import ctranslate2

from fairseq_ext.errors import loading
from fairseq_ext.hardware import default_cores
from fairseq_ext.text.codec import MAX_PIECES, Pieces, TextCodec

_BATCH = 32  # sentences; a larger batch has a longer shortlist


def suits(folder: Path, device: str | None) -> bool:
    on_cpu = device == "cpu" if device else not ctranslate2.get_cuda_device_count()
    return on_cpu and (folder / "model.bin").is_file()


class QuantizedModel:
    def __init__(self, folder: Path, shortlist: bool = True) -> None:
        self.codec = TextCodec.load(folder)
        self._shortlist = shortlist
        # A batch for each core is faster than all cores on each batch.
        with loading(str(folder / "model.bin")):
            self._model = ctranslate2.Translator(
                str(folder), inter_threads=default_cores(), intra_threads=1
            )

    def search(self, sentences: list[Pieces], beam: int, lenpen: float) -> list[list[str]]:
        order = sorted(sentences, key=len, reverse=True)
        pending = []
        for start in range(0, len(order), _BATCH):
            pending += self._model.translate_batch(
                list(map(list, order[start : start + _BATCH])),
                asynchronous=True,
                beam_size=beam,
                # With a penalty it would stop once `beam` hypotheses have ended, even if those
                # are poor and the likeliest is still incomplete. So we apply ours afterwards.
                length_penalty=0,
                num_hypotheses=beam,
                return_scores=True,
                max_input_length=0,
                max_decoding_length=self._limit(order[start]),
                use_vmap=self._shortlist,
                disable_unk=True,
                suppress_sequences=[["<s>"]],
            )
        found = {
            pieces: _best(result.result(), lenpen)[: self._limit(pieces)]
            for pieces, result in zip(order, pending, strict=True)
        }
        return [found[pieces] for pieces in sentences]

    def _limit(self, pieces: Pieces) -> int:
        a, b = self.codec.lengths.limit
        return min(int(a * len(pieces) + b), MAX_PIECES)


def _best(result: ctranslate2.TranslationResult, lenpen: float) -> list[str]:
    """As fairseq ranks hypotheses, counting the end of the sentence."""
    scored = zip(result.scores, result.hypotheses, strict=True)
    return max(scored, key=lambda pair: pair[0] / (len(pair[1]) + 1) ** lenpen)[1]
