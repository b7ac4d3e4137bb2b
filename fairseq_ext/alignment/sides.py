"""One document as arrays: the lengths, words, punctuation and vectors of its units."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import regex
from scipy import sparse

from fairseq_ext.alignment.lattice import Array
from fairseq_ext.alignment.units import Ending, Unit
from fairseq_ext.text.languages import Language
from fairseq_ext.text.languages.base import MARKS

#: Gives `pieces × C` vectors for each sentence.
Encoder = Callable[[Sequence[str]], list[Array]]

#: The length of a piece's vector, which is kept in bytes.
PIECE_NORM = 400

_MOST_SENTENCES, _MOST_CLAUSES = 6, 16
_STEM_LETTERS = 5
_MOST_WORDS = 300  # of a unit that count as evidence
_WORD = regex.compile(
    rf"(\p{{Thai}}[\p{{Thai}}--\d]{{0,500}})|(\p{{Han}}|\d+|[[\p{{L}}{MARKS}]--[\p{{Han}}\p{{Thai}}]]+|\S)",
    regex.V1,
)
_HAN = regex.compile(r"\p{Han}")
_LETTER = regex.compile(r"\p{L}")
_LETTERS_IN_HAN = 3  # About so many letters say as much as one Chinese character.
_SAME_MARKS = str.maketrans("“”„«»‘’「」『』'《》。᠃۔،、᠂؛؟—–", '""""""""""""""...,,,;?--')


class Vocabulary(dict[str, int]):
    """Numbers the words of both languages together, so that a name or a figure is one word."""

    def __missing__(self, word: str) -> int:
        self[word] = len(self)
        return self[word]

    def encode(self, text: str, language: Language) -> list[int]:
        words: list[str] = []
        for thai, other in _WORD.findall(text):
            if thai and language.code == "th":
                words += language.segmenters["nlpo3"]()(thai)
            else:
                words.append(_stem(thai or other))
        return [self[word] for word in words[:_MOST_WORDS] or [""]]


@lru_cache(1 << 16)
def _stem(word: str) -> str:
    """The first letters without case or accents, which inflected forms and cognates share."""
    if word.isdecimal():
        return "".join(str(int(digit)) for digit in word)
    letters = unicodedata.normalize("NFKD", word.casefold()).translate(_SAME_MARKS)
    return "".join(x for x in letters if not unicodedata.combining(x))[:_STEM_LETTERS]


@dataclass(frozen=True)
class Runs:
    """A run of items for each unit: `items[offsets[n] : offsets[n + 1]]`."""

    items: Array
    offsets: Array

    @classmethod
    def of(cls, runs: Sequence[Array] | Sequence[list[int]]) -> Runs:
        return cls(np.concatenate(runs), running_sum(list(map(len, runs))))

    def span(self, start: int, end: int) -> Array:
        return self.items[self.offsets[start] : self.offsets[end]]

    def bags(self, words: int) -> sparse.csr_array:
        """`units × words`: 1 where a unit has a word, if the items are words."""
        parts = np.ones(len(self.items), np.float32), self.items, self.offsets
        bags = sparse.csr_array(parts, (len(self.offsets) - 1, words), copy=True)
        bags.sum_duplicates()
        return bags.sign()


def running_sum(values: Array | Sequence[float]) -> Array:
    """Starts at 0, so that `sums[end] - sums[start]` is the sum of a span."""
    return np.append(0, np.cumsum(values))


class Side:
    def __init__(
        self,
        units: Sequence[Unit],
        language: Language,
        vocabulary: Vocabulary,
        encoder: Encoder | None,
    ) -> None:
        texts = [language.normalize(unit.text) for unit in units]
        self.size = len(units)
        self.endings = np.array([unit.ending for unit in units], np.int8)
        self.ends_paragraph = np.array([unit.ends_paragraph for unit in units])
        self.letter_share = np.array([len(_LETTER.findall(x)) / (len(x) or 1) for x in texts])
        #: A running sum, in letters or their worth.
        self.lengths = running_sum(
            [1 + len(text) + (_LETTERS_IN_HAN - 1) * len(_HAN.findall(text)) for text in texts]
        )
        self.words = Runs.of([vocabulary.encode(text, language) for text in texts])
        self.pieces = _centred(encoder(texts)) if encoder else None
        self.has_clauses = bool((self.endings >= Ending.SPACE).any())
        #: The most units that a bead may hold.
        self.most_joined = _MOST_CLAUSES if self.has_clauses else _MOST_SENTENCES

    def vectors(self) -> Array:
        """`units × C`: the sentence vectors, each the mean direction of its pieces."""
        assert self.pieces
        spans = (self.pieces.span(n, n + 1) for n in range(self.size))
        return _normalized(np.array([span.sum(0, np.float32) for span in spans]))


def _centred(sentences: list[Array]) -> Runs:
    """Takes away the mean direction, which tells the language and the topic but not the
    sentence."""
    sample = _normalized(np.concatenate(sentences[:: len(sentences) // 500 + 1]))
    mean = sample.sum(0) / (len(sample) + 20)
    pieces = Runs.of(sentences)
    for start in range(0, len(pieces.items), 4096):
        block = pieces.items[start : start + 4096]
        block[:] = (_normalized(_normalized(block) - mean) * PIECE_NORM).round().clip(-127, 127)
    return pieces


def _normalized(vectors: Array) -> Array:
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
