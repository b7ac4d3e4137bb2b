"""The text codec, as the tokeniser that fairseq-generate and fairseq-interactive ask a task for."""

from fairseq.data import Dictionary

from fairseq_ext.compat.fairseq import mark_output
from fairseq_ext.text.codec import TextCodec


class _SourcePieces(str):
    """Marks text as the source's, since fairseq decodes both languages with one function."""


class RawText:
    def __init__(self, codec: TextCodec, source_dictionary: Dictionary) -> None:
        self._codec = codec
        mark_output(source_dictionary, _SourcePieces)

    def encode(self, line: str) -> str:
        return " ".join(self._codec.source.encode(line))

    def decode(self, pieces: str) -> str:
        side = self._codec.source if isinstance(pieces, _SourcePieces) else self._codec.target
        return side.decode(pieces)
