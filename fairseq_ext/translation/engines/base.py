"""What the text path asks of an engine, and of the tokeniser that an engine owns."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from typing import NamedTuple, Protocol

Pieces = tuple[str, ...]


class Tokenizer(Protocol):
    """Turns a sentence into a model's pieces and back, and says what the model can read.

    A sentence may hold the first `placeholders` characters of `text.placeholders.PLACEHOLDERS`.
    `encode` spells each as the model knows it, and `decode` gives the character back.
    """

    #: How many placeholders a sentence may hold. The model need not carry them all over.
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
    """One translation that a search finds."""

    pieces: Sequence[str]
    #: Of the whole translation, with its end. None if the model has no probabilities.
    log_probability: float | None
    #: A row for each of `pieces`, with a weight for each source piece. Extra columns are ignored.
    attention: Sequence[Sequence[float]] = ()


@dataclass
class Hypothesis:
    source: Pieces
    found: Found
    tokenizer: Tokenizer

    @cached_property
    def text(self) -> str:
        return self.tokenizer.decode(self.found.pieces)


class Engine(ABC):
    """Translates sentences. A sentence's hypotheses never depend on the other sentences."""

    tokenizer: Tokenizer
    #: How many threads may translate at once.
    concurrency = 1

    def translate(self, sentences: Sequence[str], search: Search) -> list[list[Hypothesis]]:
        """Return one or more hypotheses for each sentence, the best first."""
        sources = list(map(self.tokenizer.encode, sentences))
        distinct = list(dict.fromkeys(sources))
        ranked = dict(zip(distinct, self.search(distinct, search), strict=True))
        return [
            [Hypothesis(source, found, self.tokenizer) for found in ranked[source]]
            for source in sources
        ]

    @abstractmethod
    def search(self, sources: list[Pieces], search: Search) -> list[list[Found]]:
        """Find one or more translations of each source, the best first."""

    def length_penalty(self, search: Search) -> float:
        own = self.tokenizer.length_penalty
        return own if search.length_penalty is None else search.length_penalty


def batches_by_length(sources: Sequence[Pieces], most_pieces: int) -> Iterator[list[Pieces]]:
    """Group sources of equal length, since padding would change the rounding of their scores."""
    for length, group in groupby(sorted(sources, key=len, reverse=True), len):
        while batch := list(islice(group, most_pieces // (length + 1) + 1)):
            yield batch
