"""What the text path asks of an engine, and of the tokeniser that an engine owns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

Pieces = tuple[str, ...]


class Tokenizer(Protocol):
    """Turns a sentence into a model's pieces and back, and says what the model can read.

    A sentence may hold the first `placeholders` characters of `text.placeholders.PLACEHOLDERS`.
    `encode` spells each as the model knows it, and `decode` gives the character back.
    """

    #: How many placeholders the model can carry through one sentence. May be 0.
    placeholders: int
    #: The most pieces that the model has learnt to read at once.
    longest_source: int
    length_penalty: float

    def encode(self, sentence: str) -> Pieces: ...

    def decode(self, pieces: Sequence[str]) -> str:
        """Spell the pieces of a translation."""

    def decode_source(self, pieces: Sequence[str]) -> str:
        """Spell the first pieces of a source, leaving out any prompt or language code."""

    def longest_translation(self, source: Pieces) -> int:
        """The most pieces to write for this source."""

    def log_probability(self, text: str) -> float:
        """Rate how usual a spelling of a source word or mark is. Unknown characters give -inf."""

    def can_translate(self, word: str) -> bool:
        """Whether to show the model this source word, and not copy it as a name."""


@dataclass(frozen=True)
class Search:
    beam: int = 4
    #: None for the model's own.
    length_penalty: float | None = None
    #: Whether each hypothesis needs its `attention`.
    attention: bool = False


class Found(NamedTuple):
    """What a search finds for one source."""

    pieces: Sequence[str]
    #: Of the whole translation, with its end. None if the model has no probabilities.
    log_probability: float | None
    #: A row for each of `pieces`, with a weight for each source piece. Extra columns are ignored.
    attention: Sequence[Sequence[float]] = ()


class Hypothesis(NamedTuple):
    text: str
    source: Pieces
    found: Found


class Engine(ABC):
    """Translates sentences. A sentence's hypothesis never depends on the others."""

    tokenizer: Tokenizer

    def translate(self, sentences: Sequence[str], search: Search) -> list[Hypothesis]:
        sources = list(map(self.tokenizer.encode, sentences))
        distinct = list(dict.fromkeys(sources))
        best = {
            source: Hypothesis(self.tokenizer.decode(found.pieces), source, found)
            for source, found in zip(distinct, self.search(distinct, search), strict=True)
        }
        return [best[source] for source in sources]

    @abstractmethod
    def search(self, sources: list[Pieces], search: Search) -> list[Found]:
        """Find the best translation of each source."""
