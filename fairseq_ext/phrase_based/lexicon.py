"""Estimates word translation probabilities from a corpus's links."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.corpus import Sentence
from fairseq_ext.phrase_based.extraction import LONGEST_PHRASE

_NULL = "NULL"
_SEPARATOR = "|||"


class Side:
    """One side of a corpus, its words numbered in the order in which table rows sort."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        words = {_NULL, _SEPARATOR, *chain.from_iterable(sentences)}
        self.words = sorted(words, key=lambda word: f"{word} ")
        self.numbers = {word: number for number, word in enumerate(self.words)}
        self.text = list(chain.from_iterable(sentences))
        self.tokens = np.fromiter(map(self.numbers.__getitem__, self.text), np.int32)
        self.starts = np.cumsum([0, *map(len, sentences)])

    def rank(self, spans: Array) -> Array:
        """Number the phrases at `spans` in the order of their rows. Equal phrases tie."""
        ranks = np.zeros(len(spans), np.int32)
        for tokens in _columns(self.tokens, spans, self.numbers[_SEPARATOR]):
            ranks = joint_ranks(ranks, tokens)
        return ranks

    def phrases(self, spans: Array) -> list[str]:
        return [" ".join(self.text[start:stop]) for start, stop in spans.tolist()]


class Lexicon(NamedTuple):
    """w(word | given word). An unaligned word counts as linked to NULL."""

    lines: list[str]
    #: For each token of the corpus, the mean of w over its links.
    factors: Array

    def weights(self, spans: Array) -> Array:
        """Compute lexical weights. A pair holds all its words' links, so each is a plain
        product."""
        return reduce(np.multiply, _columns(self.factors, spans, 1))


def estimate_lexicon(side: Side, given: Side, places: Array, given_places: Array) -> Lexicon:
    """Estimate w(word | given word). Each link's ends are in `places` and `given_places`."""
    loose, given_loose = _unaligned(side, places), _unaligned(given, given_places)
    places = np.concatenate([places, loose])
    words = np.concatenate([side.tokens[places], np.full(len(given_loose), side.numbers[_NULL])])
    nulls = np.full(len(loose), given.numbers[_NULL])
    givens = np.concatenate([given.tokens[given_places], nulls, given.tokens[given_loose]])

    keys, entries, counts = np.unique(
        words * len(given.words) + givens, return_inverse=True, return_counts=True
    )
    entry_words, entry_givens = divmod(keys, len(given.words))
    rounded = [f"{p:.7f}" for p in (counts / np.bincount(givens)[entry_givens]).tolist()]
    lines = [
        f"{side.words[word]} {given.words[given_word]} {p}"
        for word, given_word, p in zip(entry_words, entry_givens, rounded, strict=True)
    ]
    sums = np.bincount(places, np.array(rounded, float)[entries[: len(places)]])
    return Lexicon(lines, sums / np.bincount(places))


def _unaligned(side: Side, places: Array) -> Array:
    return np.flatnonzero(np.bincount(places, minlength=len(side.tokens)) == 0)


def joint_ranks(first: Array, second: Array) -> Array:
    """Rank pairs of numbers from 0, by their first and then their second. Equal pairs tie."""
    keys = first.astype(np.int64)
    keys *= int(second.max()) + 1
    keys += second
    order = keys.argsort()
    keys.sort()  # in place, since these arrays are the largest that a table needs
    ranks = np.zeros(len(keys), np.int32)
    ranks[order[1:]] = np.cumsum(keys[1:] != keys[:-1], dtype=np.int32)
    return ranks


def _columns(values: Array, spans: Array, filler: int) -> Iterator[Array]:
    """Yield the first value of each span, then the second, and so on, or else `filler`."""
    for offset in range(LONGEST_PHRASE):
        places = spans[:, 0] + offset
        yield np.where(places < spans[:, 1], values.take(places, mode="clip"), filler)
