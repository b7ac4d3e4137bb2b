"""The `pretrained` engine: an imported Hugging Face translator, with its own tokeniser."""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import cast

import regex

from fairseq_ext.pretrained.origin import Origin
from fairseq_ext.pretrained.pieces import PretrainedSide, load_codec
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.text.placeholders import PLACEHOLDERS
from fairseq_ext.translation.engines.base import Engine, Pieces
from fairseq_ext.translation.engines.int8_search import CTranslate2Engine

#: Translators copy a code such as `Z1` as they would a part number, with no training for it.
_CODES = {mark: f"Z{number}" for number, mark in enumerate(PLACEHOLDERS[:9], 1)}
_MARKS = "".join(_CODES)
_CODE = regex.compile("Z([1-9])")
_TOUCHING = regex.compile(
    rf"(?<=[{_MARKS}])(?=[{_MARKS}\p{{Latin}}\d])|(?<=[\p{{Latin}}\d])(?=[{_MARKS}])"
)
_LONGEST_TRANSLATION = 500  # Marian has 512 positions.


def open_engine(
    folder: Path, direction: tuple[str, str], device: str | None, exact: bool
) -> Engine:
    """The folder holds the weights in fp32 too, for `exact`."""
    if not exact:
        tokenizer = PretrainedTokenizer(load_codec(folder))
        return CTranslate2Engine(folder, device, tokenizer, Origin.load(folder).target_prefix)
    from fairseq_ext.translation.engines.pretrained_exact import ExactEngine

    return ExactEngine(folder, device)


class PretrainedTokenizer:
    placeholders = len(_CODES)

    def __init__(self, codec: TextCodec) -> None:
        self._codec, self._source = codec, cast(PretrainedSide, codec.source)
        self._total = sum(self._source.vocabulary.values())
        self.longest_source = codec.lengths.longest_source
        self.length_penalty = codec.lengths.penalty
        self._encode = lru_cache(1 << 13)(self._cut)

    def encode(self, sentence: str) -> Pieces:
        return self._encode(sentence)

    def decode(self, pieces: Sequence[str]) -> str:
        return _with_placeholders(self._codec.target.decode(" ".join(pieces)))

    def decode_source(self, pieces: Sequence[str]) -> str:
        prefix = len(self._source.prefix)
        return _with_placeholders(self._source.decode(" ".join(pieces[prefix:])))

    def longest_translation(self, source: Pieces) -> int:
        a, b = self._codec.lengths.limit
        return min(int(a * (len(source) - len(self._source.prefix)) + b), _LONGEST_TRANSLATION)

    def log_probability(self, text: str) -> float:
        counts = [self._source.vocabulary.get(piece, 0) for piece in self._source.split(text)]
        return sum(math.log(count / self._total) for count in counts) if all(counts) else -math.inf

    def can_translate(self, word: str) -> bool:
        """Any word that the model can spell, unless it would be taken for a placeholder."""
        return self._source.is_whole(word) and not _CODE.search(word)

    def _cut(self, sentence: str) -> Pieces:
        spelt = _TOUCHING.sub(" ", sentence).translate(str.maketrans(_CODES))
        return tuple(self._source.encode(spelt))


def _with_placeholders(text: str) -> str:
    return _CODE.sub(lambda code: PLACEHOLDERS[int(code[1]) - 1], text)
