"""The `phrase_based` engine: our decoder, on the tables that a model folder's `moses.ini` names."""

from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.phrase_based.decoder import Decoder, Derivations
from fairseq_ext.phrase_based.moses_ini import FILE_NAME, read_config
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.translation.engines.base import Engine, Found, Pieces, Search
from fairseq_ext.translation.engines.codec_tokenizer import CodecTokenizer


def open_engine(
    folder: Path, direction: tuple[str, str], device: str | None, exact: bool
) -> Engine:
    return PhraseEngine(folder)


class PhraseEngine(Engine):
    """Searches with a phrase-based system.

    Its search is set in `moses.ini`, so it ignores the beam size and the length penalty.
    """

    def __init__(self, folder: Path) -> None:
        self.tokenizer = CodecTokenizer(TextCodec.load(folder))
        config = read_config(folder / FILE_NAME)
        for path in config.files:
            if path.parent.resolve() != folder.resolve():
                raise InputError(f"{folder / FILE_NAME} names {path}, which is outside the folder")
        self._decoder = Decoder(config)

    def search(self, sources: list[Pieces], search: Search) -> list[list[Found]]:
        return [
            [
                Found(
                    found.best.split(), None, _links(found, len(source)) if search.attention else ()
                )
            ]
            for source, found in zip(sources, self._decoder.decode(sources), strict=True)
        ]


def _links(found: Derivations, width: int) -> list[list[float]]:
    """Spread each target word's weight evenly over the source phrase that it came from."""
    phrases = found.phrases[0]
    return [
        [(start <= column < stop) / (stop - start) for column in range(width)]
        for phrase, (start, stop) in zip(
            phrases, found.steps[0, -len(phrases) :][["start", "stop"]].tolist(), strict=True
        )
        for _ in phrase.split()
    ]
