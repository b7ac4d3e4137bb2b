"""Extracts every phrase pair that agrees with a sentence pair's links (Koehn et al., 2003), with
its orientations as Moses defines them."""

from typing import NamedTuple

import numpy as np

from fairseq_ext.phrase_based.compiled import Array, compiled, inner
from fairseq_ext.phrase_based.links import Links
from fairseq_ext.phrase_based.orientations import DISCONTINUOUS, LEFT, MONOTONE, RIGHT, SWAP

#: In words, on either side. The links inside a pair then fit in one 64-bit number.
LONGEST_PHRASE = 7


class Occurrences(NamedTuple):
    spans: Array  # occurrences × (source, target) × (start, stop)
    labels: Array  # occurrences × models × directions
    patterns: Array  # the links inside each; see `pattern_links`


def extract(links: Array, source_words: int, target_words: int) -> Occurrences:
    """Extract the phrase pairs of one sentence pair. `links` has a row (source, target) for
    each."""
    return Occurrences(*_extract(links, source_words, target_words))


def pattern_links(pattern: int) -> Links:
    """Unpack a bit pattern into links, ordered by target position and then source position."""
    bits = (bit for bit in range(pattern.bit_length()) if pattern >> bit & 1)
    return [(bit % LONGEST_PHRASE, bit // LONGEST_PHRASE) for bit in bits]


@compiled
def _extract(links: Array, source_words: int, target_words: int) -> tuple[Array, Array, Array]:
    # Each has two spare places, for the positions after the last word and before the first (-1).
    shape = (source_words + 2, target_words + 2)
    linked = np.zeros(shape, np.bool_)
    linked[-1, -1] = linked[source_words, target_words] = True
    # The first and last word that each word is linked to.
    targets, sources = _no_reach(shape[0], shape[1]), _no_reach(shape[1], shape[0])
    for link in range(len(links)):
        s, t = links[link, 0], links[link, 1]
        linked[s, t] = True
        targets[s, 0], targets[s, 1] = min(targets[s, 0], t), max(targets[s, 1], t)
        sources[t, 0], sources[t, 1] = min(sources[t, 0], s), max(sources[t, 1], s)

    found = _consistent_spans(sources[:-2], targets[:-2])
    # Whether some pair starts, or ends, at a source word and ends at a target word.
    starts, ends = np.zeros(shape, np.bool_), np.zeros(shape, np.bool_)
    for s1, s2, _, t2 in found:
        starts[s1, t2] = ends[s2, t2] = True

    spans = np.empty((len(found), 2, 2), np.int32)
    labels = np.empty((len(found), 3, 2), np.int8)
    patterns = np.zeros(len(found), np.int64)
    for n, (s1, s2, t1, t2) in enumerate(found):
        spans[n, 0, 0], spans[n, 0, 1], spans[n, 1, 0], spans[n, 1, 1] = s1, s2 + 1, t1, t2 + 1
        for direction, t in enumerate((t1 - 1, t2 + 1)):
            # Pairs of (left of the span, right of it), so `direction` picks the monotone side.
            corners = linked[s1 - 1, t], linked[s2 + 1, t]
            blocks = ends[s1 - 1, t], starts[s2 + 1, t]
            beyond = sources[t, 0] < s1, sources[t, 1] > s2
            for model, label in enumerate(_orient(direction, corners, blocks, beyond)):
                labels[n, model, direction] = label
        for t in range(t1, t2 + 1):
            for s in range(s1, s2 + 1):
                patterns[n] |= linked[s, t] << (t - t1) * LONGEST_PHRASE + s - s1
    return spans, labels, patterns


@compiled
def _no_reach(words: int, other_words: int) -> Array:
    reach = np.empty((words, 2), np.int64)
    for word in range(words):
        reach[word, 0], reach[word, 1] = other_words, -1
    return reach


@compiled
def _consistent_spans(sources: Array, targets: Array) -> list[tuple[int, int, int, int]]:
    """List the first and last source word, and first and last target word, of each pair."""
    found = []
    for t1 in range(len(sources)):
        low, high = len(targets), -1
        for t2 in range(t1, min(t1 + LONGEST_PHRASE, len(sources))):
            low, high = min(low, sources[t2, 0]), max(high, sources[t2, 1])
            if high < 0 or _leaks(targets, low, high, t1, t2):
                continue
            # Unaligned source words may join at either edge.
            for s1 in range(low, max(high - LONGEST_PHRASE, -1), -1):
                if s1 < low and targets[s1, 1] >= 0:
                    break
                for s2 in range(high, min(s1 + LONGEST_PHRASE, len(targets))):
                    if s2 > high and targets[s2, 1] >= 0:
                        break
                    found.append((s1, s2, t1, t2))
    return found


@inner
def _leaks(targets: Array, s1: int, s2: int, t1: int, t2: int) -> bool:
    for s in range(s1, s2 + 1):  # noqa: SIM110 (numba has no generator expressions)
        if targets[s, 0] < t1 or targets[s, 1] > t2:
            return True
    return False


@inner
def _orient(
    side: int, corners: tuple[bool, bool], blocks: tuple[bool, bool], beyond: tuple[bool, bool]
) -> tuple[int, int, int]:
    """Return a pair's orientation on one side under each of `MODELS`."""
    other = 1 - side
    word = mslr = MONOTONE if corners[side] else SWAP
    if corners[side] == corners[other]:
        word = DISCONTINUOUS
        mslr = LEFT if beyond[other] and not beyond[side] else RIGHT
    if blocks[side]:
        return word, mslr, MONOTONE
    return word, mslr, SWAP if blocks[other] and word != MONOTONE else word
