"""The model folder of a phrase-based system: `moses.ini`, its files, and the text codec's."""

from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.phrase_based.decoder import Decoder
from fairseq_ext.phrase_based.moses_ini import FILE_NAME, read_config
from fairseq_ext.text.codec import Pieces, TextCodec


class PhraseModel:
    def __init__(self, folder: Path) -> None:
        self.codec = TextCodec.load(folder)
        config = read_config(folder / FILE_NAME)
        for path in config.files:
            if path.parent.resolve() != folder.resolve():
                raise InputError(f"{folder / FILE_NAME} names {path}, which is outside the folder")
        self._decoder = Decoder(config)

    def search(self, sentences: list[Pieces], beam: int, lenpen: float) -> list[list[str]]:
        """`beam` and `lenpen` are for neural models; this search has its own in `moses.ini`."""
        return [found.best.split() for found in self._decoder.decode(sentences)]
