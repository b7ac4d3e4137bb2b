"""Back-off n-gram models, estimated by interpolated modified Kneser-Ney (Chen and Goodman, 1998)
with the conventions of KenLM."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.errors import InputError

Indices = NDArray[np.int64]

#: Every vocabulary begins with these.
MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)
IMPOSSIBLE = -100.0  # in place of -inf; KenLM gives it to <unk> in a model without one

_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


class Level(NamedTuple):
    """The n-grams of one length."""

    #: Ascending: (place of the first n-1 words in the level below) × vocabulary size + last word.
    keys: Indices
    log_probabilities: NDArray[np.float32]  # base 10, like the backoffs
    backoffs: NDArray[np.float32]

    def find(self, keys: Indices) -> Indices:
        """Return the place of each key, or -1."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, places, -1)


@dataclass(frozen=True)
class NgramModel:
    words: list[str]
    levels: list[Level]  # unigrams first, with a place for each word

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The number of each word. In text, a literal `<s>` or `</s>` is an unknown word."""
        return _number(self.words)

    @classmethod
    def estimate(cls, sentences: Sequence[Sequence[str]], order: int) -> NgramModel:
        """Estimate a model of this order from tokenised sentences."""
        return NgramCounts([sentences], order).smooth(0)

    def log_probabilities(self, sentences: Sequence[Sequence[str]]) -> NDArray[np.float64]:
        """Return log10 p of each sentence, its `</s>` included."""
        scores, lengths = self.token_scores(sentences)
        return np.add.reduceat(scores, lengths.cumsum() - lengths)

    def token_scores(
        self, sentences: Sequence[Sequence[str]]
    ) -> tuple[NDArray[np.float64], Indices]:
        """Return log10 p of each word and `</s>` in turn, and how many each sentence has."""
        tokens = _flatten(sentences, self.numbers)
        starts = tokens == START
        scores = self.levels[0].log_probabilities[tokens].astype(np.float64)
        places = tokens  # of the n-gram that ends at each token
        for below, level in zip(self.levels, self.levels[1:], strict=False):
            histories = np.where(starts, -1, np.roll(places, 1))
            scores[histories >= 0] += below.backoffs[histories[histories >= 0]]
            places = level.find(histories * len(self.words) + tokens)
            scores[places >= 0] = level.log_probabilities[places[places >= 0]]
        return scores[~starts], np.diff(np.flatnonzero(starts), append=len(tokens)) - 1


class Counted(NamedTuple):
    """The n-grams of one length, in all the texts."""

    keys: Indices  # as in a `Level`
    suffixes: Indices  # each one's place in the level below, once its first word is gone
    seen: NDArray[np.int32]  # texts × n-grams


class NgramCounts:
    """Counts the n-grams of several texts, so that the models of all list the same ones."""

    def __init__(self, texts: Sequence[Sequence[Sequence[str]]], order: int) -> None:
        if not all(texts):
            raise InputError("a language model needs at least one sentence")
        self.words = list(dict.fromkeys(chain(MARKERS, *map(chain.from_iterable, texts))))
        size, numbers = len(self.words), _number(self.words)
        parts = [_flatten(text, numbers) for text in texts]
        tokens, borders = np.concatenate(parts), np.cumsum(list(map(len, parts)))[:-1]

        def tally(places: Indices, borders: Indices, size: int) -> NDArray[np.int32]:
            counts = [np.bincount(own, minlength=size) for own in np.split(places, borders)]
            return np.array(counts, np.int32)

        self.levels = [Counted(np.arange(size), np.zeros(size, int), tally(tokens, borders, size))]
        self.levels[0].seen[:, START] = 0
        places, ends = tokens.copy(), np.arange(len(tokens))
        for _ in range(1, order):
            ends = ends[tokens[ends] != END] + 1
            keys, inverse = np.unique(places[ends - 1] * size + tokens[ends], return_inverse=True)
            suffixes = np.empty_like(keys)
            suffixes[inverse] = places[ends]
            places[ends] = inverse
            seen = tally(inverse, ends.searchsorted(borders), len(keys))
            self.levels.append(Counted(keys, suffixes, seen))

    def smooth(self, text: int) -> NgramModel:
        """Estimate one text's model.

        p(w | h) = (c(hw) - D) / c(h) + γ(h) p(w | h without its first word), down to a uniform
        distribution, where γ(h) is the share of h's count that the discounts D took. Below the top
        level, c counts the different words seen before an n-gram, unless it begins a sentence.
        """
        levels: list[Level] = []
        shorter = np.array([1 / (len(self.words) - 1)])  # <s> is never predicted
        for (keys, suffixes, seen), longer in zip_longest(self.levels, self.levels[1:]):
            counts = seen[text]
            if longer:
                before = np.bincount(longer.suffixes[longer.seen[text] > 0], minlength=len(keys))
                counts = np.where(before, before, counts)
            histories = keys // len(self.words)
            discounts = _discounts(counts)[counts.clip(max=3)]
            totals = np.bincount(histories, counts, len(shorter))
            taken = np.bincount(histories, discounts, len(shorter))
            gammas = np.divide(taken, totals, out=np.ones(len(totals)), where=totals > 0)
            if levels:
                levels[-1].backoffs[:] = np.log10(gammas)
            own = (counts - discounts) / totals.clip(min=1)[histories]
            shorter = own + gammas[histories] * shorter[suffixes]
            logs = np.log10(shorter).astype(np.float32)
            levels.append(Level(keys, logs, np.zeros_like(logs)))
        levels[0].log_probabilities[START] = 0
        return NgramModel(self.words, levels)


def _number(words: list[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(words) if number >= len(MARKERS)}


def _flatten(sentences: Sequence[Sequence[str]], numbers: dict[str, int]) -> Indices:
    """Number all the sentences in one array, each between its two markers."""
    known = map(numbers.get, chain.from_iterable(sentences), repeat(UNKNOWN))
    lengths = np.fromiter(map(len, sentences), np.int64)
    ends = np.cumsum(lengths)
    edges = np.column_stack([ends - lengths, ends]).ravel()
    return np.insert(np.fromiter(known, np.int64), edges, np.tile([START, END], len(sentences)))


def _discounts(counts: Indices) -> NDArray[np.float64]:
    """Estimate the discounts for counts of 0, 1, 2 and more. A small corpus gets fixed ones."""
    n = np.bincount(counts.clip(max=5), minlength=5)
    if not n[1:4].all():
        return _FALLBACK_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
    return np.append(0, discounts) if (discounts > 0).all() else _FALLBACK_DISCOUNTS
