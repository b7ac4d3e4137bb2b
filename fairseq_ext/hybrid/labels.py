"""Reads from word links what the context network should predict."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fairseq_ext.hybrid.context import AFTER, BEFORE, NEITHER, NOTHING
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.links import Links
from fairseq_ext.phrase_based.search import REACH

UNLABELLED = -1


class Labels[Values](NamedTuple):
    """What to learn from a batch of sentences of one length, each with its two marks."""

    words: Values  # rows of (source place, counted through the batch, and target word)
    orders: Values  # sentences × places × REACH
    followers: Values  # sentences × places


def label(length: int, targets: Sequence[Array], links: Sequence[Links]) -> Labels[Array]:
    """Label pairs whose sources have `length` places, counting the marks. Each needs a link."""
    shape = len(targets), length
    starts = np.cumsum([0, *map(len, targets)])
    rows = np.arange(len(targets)).repeat(list(map(len, links)))
    here, there = np.array(list(chain.from_iterable(links))).T
    here = rows * length + here + 1
    counts, sums = (np.bincount(here, x, np.prod(shape)).reshape(shape) for x in (None, there))
    # Where each source word's translation is, on average.
    places = np.where(counts, sums / counts.clip(min=1), np.nan)
    words = _words(counts, here, starts[rows] + there, starts, np.concatenate(targets))
    return Labels(words, _orders(places), _followers(places))


def _words(counts: Array, here: Array, there: Array, starts: Array, targets: Array) -> Array:
    """Give each target word to a source word. `here` and `there` count through the batch."""
    length = counts.shape[1]
    silent = np.flatnonzero(np.pad(counts[:, 1:-1] == 0, ((0, 0), (1, 1))))
    # A target word with no link belongs to the next that has one, or to the last source word.
    loose = np.setdiff1d(np.arange(len(targets)), there)
    ranked = there.argsort(kind="stable")
    following = np.append(here[ranked], counts.size)[there[ranked].searchsorted(loose)]
    owners = np.minimum(following, starts.searchsorted(loose, "right") * length - 2)
    return np.column_stack(
        [
            np.concatenate([here, owners, silent]),
            np.concatenate([targets[there], targets[loose], np.full(len(silent), NOTHING)]),
        ]
    )


def _orders(places: Array) -> Array:
    length, own = places.shape[1], places[..., None]
    padded = np.pad(places[:, 1:], ((0, 0), (0, REACH)), constant_values=np.nan)
    later = sliding_window_view(padded, REACH, axis=1)
    orders = np.select([later > own, later < own], [BEFORE, AFTER], NEITHER).astype(np.int8)
    orders[:, np.add.outer(np.arange(length), np.arange(REACH)) >= length - 2] = UNLABELLED
    orders[:, 0] = UNLABELLED
    return orders


def _followers(places: Array) -> Array:
    places = np.pad(places[:, 1:-1], ((0, 0), (1, 1)), constant_values=(-1, np.inf))
    # A source word with no link follows the word before it.
    linked = np.maximum.accumulate(np.arange(places.shape[1]) * ~np.isnan(places), axis=1)
    sequence = np.take_along_axis(places, linked, 1).argsort(kind="stable")
    followers = np.full(places.shape, UNLABELLED)
    np.put_along_axis(followers, sequence[:, :-1], sequence[:, 1:], 1)
    return followers
