"""The tokeniser of the models that we train: the text codec of their data folder."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import regex

from fairseq_ext.storage import read_entries
from fairseq_ext.text.codec import MAX_PIECES, STAND_IN_OF, STEMS_FILE, TextCodec
from fairseq_ext.text.placeholders import PLACEHOLDER, PLACEHOLDERS
from fairseq_ext.text.stems import stems
from fairseq_ext.text.tokens import JOINER
from fairseq_ext.translation.engines.base import Pieces

_FAMILIAR = 5  # times in training, after which a model is shown a number
_PLACEHOLDER_OF = {piece: mark for mark, piece in STAND_IN_OF.items()}


class CodecTokenizer:
    """Cuts sentences with a model's text codec.

    A model that has not learnt the stand-ins reads a placeholder as an unknown word.
    """

    def __init__(self, codec: TextCodec) -> None:
        self._codec, self._source = codec, codec.source
        self._stand_ins = STAND_IN_OF if codec.copies else {}
        self.placeholders = len(self._stand_ins or PLACEHOLDERS)
        self.longest_source = codec.lengths.longest_source
        self.length_penalty = codec.lengths.penalty
        # The text path measures a sentence before it translates it.
        self._encode = lru_cache(1 << 13)(self._cut)

    def encode(self, sentence: str) -> Pieces:
        return self._encode(sentence)

    def decode(self, pieces: Sequence[str]) -> str:
        return self._codec.target.rules.join(
            " ".join(map(_PLACEHOLDER_OF.get, pieces, pieces, strict=True))
        )

    def decode_source(self, pieces: Sequence[str]) -> str:
        return self._source.rules.join(
            " ".join(map(_PLACEHOLDER_OF.get, pieces, pieces, strict=True))
        )

    def longest_translation(self, source: Pieces) -> int:
        a, b = self._codec.lengths.limit
        return min(int(a * len(source) + b), MAX_PIECES)

    def log_probability(self, text: str) -> float:
        if self._source.rules.lowercase and text != text.lower():
            return -math.inf
        counts = self._counts(text)
        return sum(math.log(count / self._total) for count in counts) if all(counts) else -math.inf

    def can_translate(self, word: str) -> bool:
        """Not a word with an unknown character, a rare number, a new name or a foreign word."""
        counts = self._counts(word)
        is_letter = len(word) == 1 and word.isupper()  # as in "vitamin D"
        if is_letter and self._source.language.is_wrong_script(word):
            return False
        if word.isdecimal() or is_letter:
            return len(counts) == 1 and counts[0] >= _FAMILIAR
        if not all(counts) or len(counts) == 1:
            return all(counts) or word in self._chinese_characters
        is_name = self._stems and not word.islower() and not stems([word]) <= self._stems
        return not (is_name or self._source.language.is_wrong_script(word))

    def _cut(self, sentence: str) -> Pieces:
        pieces = self._source.encode(sentence)
        if PLACEHOLDER.search(sentence):
            return tuple(map(self._stand_ins.get, pieces, pieces, strict=True))
        return tuple(pieces)

    def _counts(self, text: str) -> list[int]:
        """How often each piece stood in the corpus. A mark counts whatever it was joined to."""
        count = self._source.vocabulary.get
        return [
            sum(count(form, 0) for form in (p, JOINER + p, p + JOINER, JOINER + p + JOINER))
            for p in (piece.strip(JOINER) for piece in self._source.encode(text))
        ]

    @cached_property
    def _chinese_characters(self) -> frozenset[str]:
        """Chinese is judged a character at a time, and a model may know one only inside words."""
        return frozenset(regex.findall(r"\p{Han}", "".join(self._source.vocabulary)))

    @cached_property
    def _total(self) -> int:
        return sum(self._source.vocabulary.values())

    @cached_property
    def _stems(self) -> frozenset[str]:
        return frozenset(read_entries(self._codec.folder / STEMS_FILE) if self._stand_ins else ())
