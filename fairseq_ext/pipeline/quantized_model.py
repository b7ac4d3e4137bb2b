"""A model folder, searched by CTranslate2 on the CPU. Nothing here imports torch."""

from pathlib import Path

import ctranslate2

from fairseq_ext.errors import loading
from fairseq_ext.hardware import default_cores
from fairseq_ext.text.codec import MAX_PIECES, Pieces, TextCodec

_BATCH = 32  # sentences; a larger batch has a longer shortlist
#: A search ends when this many times the beam have ended. At 1, poor hypotheses that end early
#: can stop it before the best one is complete.
_PATIENCE = 1.5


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
                patience=_PATIENCE,
                length_penalty=lenpen,
                max_input_length=0,
                max_decoding_length=self._limit(order[start]),
                use_vmap=self._shortlist,
                disable_unk=True,
                suppress_sequences=[["<s>"]],
            )
        found = {
            pieces: result.result().hypotheses[0][: self._limit(pieces)]
            for pieces, result in zip(order, pending, strict=True)
        }
        return [found[pieces] for pieces in sentences]

    def _limit(self, pieces: Pieces) -> int:
        a, b = self.codec.lengths.limit
        return min(int(a * len(pieces) + b), MAX_PIECES)
