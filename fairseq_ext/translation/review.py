"""What `Translator.review` returns for a line, and `translate --json` prints."""

from typing import Literal, NotRequired, TypedDict

from fairseq_ext.quality.estimators import Doubt

Origin = Literal["model", "memory", "copied"]
Flag = Literal["repaired_number", "repaired_span", "unknown_words", "repetition", "suspect_length"]


class SentenceReview(TypedDict):
    source: str
    translation: str
    confidence: float
    flags: list[Flag]


class Term(TypedDict):
    """A glossary's term as the source spells it, and its required translation."""

    source: str
    target: str


class NearMatch(TypedDict):
    """An entry of the translation memory that resembles the line."""

    source: str
    target: str
    similarity: float  # from 0 to 1


class Review(TypedDict):
    source: str
    translation: str
    origin: Origin
    #: From 0 to 1. A line from the memory, or with nothing to translate, has 1.
    confidence: float
    flags: list[Flag]
    #: In order. Each one's texts stand in the line's own, with only layout between them.
    sentences: list[SentenceReview]
    terms: list[Term]
    matches: list[NearMatch]
    #: The predicted HTER, if an estimator was given.
    quality: NotRequired[float]
    #: The words of the translation that the estimator doubts.
    check: NotRequired[list[Doubt]]
