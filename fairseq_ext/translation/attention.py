"""Reads a model's attention as links between the words of a translation and places in the line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import regex
from numpy.typing import NDArray

from fairseq_ext.text.languages import Language
from fairseq_ext.text.locating import locate
from fairseq_ext.text.placeholders import PLACEHOLDER, PLACEHOLDERS
from fairseq_ext.text.sentences import Range
from fairseq_ext.text.tokens import word_ranges
from fairseq_ext.translation.engines.base import Hypothesis
from fairseq_ext.translation.line import MARK

_WORD = regex.compile(rf"[\w{MARK}{PLACEHOLDERS}]")
_NEIGHBOUR_WEIGHT = 0.5
_SHARE_OF_PEAK = 0.8


@dataclass(frozen=True)
class Links:
    words: list[Range]  # in the translation
    pieces: list[Range]  # in the source
    weights: NDArray[np.float64]  # words × pieces

    @classmethod
    def of(cls, hypothesis: Hypothesis, source: str, translation: str, language: Language) -> Self:
        """`source` and `translation` may differ a little from what the model read and wrote."""
        tokenizer, (written, _, attention) = hypothesis.tokenizer, hypothesis.found
        pieces = _locate(hypothesis.source, tokenizer.decode_source, source)
        places = np.array(_locate(written, tokenizer.decode, translation)).reshape(-1, 2)
        if len(attention):
            rows = np.array(attention)[:, : len(pieces)]
        else:  # The model has no attention, so assume that it keeps the order of words.
            steps = [np.linspace(0, 1, count) for count in (len(places), len(pieces))]
            rows = 1 - abs(steps[0][:, None] - steps[1])
        words = [word for word in word_ranges(translation, language) if _is_word(translation, word)]
        starts, ends = np.array(words).reshape(-1, 2).T
        overlaps = (places[:, 0] < ends[:, None]) & (starts[:, None] < places[:, 1])
        weights = overlaps @ rows / overlaps.sum(1, keepdims=True).clip(min=1)
        # Models rest their attention on punctuation, which tells us nothing.
        return cls(words, pieces, weights * [_is_word(source, piece) for piece in pieces])

    def preference(self, start: int, end: int) -> list[float]:
        """For each word, how much more it attends to this range of the source than to the rest."""
        inside = np.array([first < end and start < last for first, last in self.pieces], bool)
        own, others = self.weights[:, inside], self.weights[:, ~inside]
        margins = own.max(1, initial=0) - others.max(1, initial=0)
        # A model also glances at a word just before it translates it. Such a neighbour scores
        # barely under 0, so that it may stand between the range's words but not at their edge.
        is_main = (own >= _SHARE_OF_PEAK * own.max(0, initial=0)).any(1)
        return np.where(is_main, margins, margins.clip(max=-1e-3)).tolist()

    def gap_for(self, place: int, gaps: list[int]) -> int:
        """Choose among `gaps` the word before which to insert what the source has at `place`.

        That is where the model looked at it, or between the words that translate its neighbours.
        """
        used = np.flatnonzero(self.weights.any(0))
        starts, ends = np.array(self.pieces).reshape(-1, 2)[used].T
        own = self.weights[:, used[(starts <= place) & (place < ends)]].sum(1)
        before = self.weights[:, used[ends <= place][-1:]].sum(1)
        after = self.weights[:, used[starts > place][:1]].sum(1)
        scores = np.append(own + _NEIGHBOUR_WEIGHT * after, 0)
        scores[1:] += _NEIGHBOUR_WEIGHT * before
        return gaps[scores[gaps].argmax()]


def _is_word(text: str, place: Range) -> bool:
    return _WORD.search(text, *place) is not None


def _locate(pieces: Sequence[str], spell: Callable[[Sequence[str]], str], text: str) -> list[Range]:
    """Find each piece in a text that is nearly what the pieces spell."""
    edges = (len(spell(pieces[:count])) for count in range(len(pieces) + 1))
    return locate(edges, PLACEHOLDER.sub(MARK, spell(pieces)), PLACEHOLDER.sub(MARK, text))
