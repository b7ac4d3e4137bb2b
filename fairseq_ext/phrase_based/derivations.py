"""Extracts the best derivations from a finished search, and their feature values."""

import numpy as np

from fairseq_ext.ngrams.model import END
from fairseq_ext.phrase_based.automaton import Automaton, advance, first_state
from fairseq_ext.phrase_based.compiled import Array, compiled, inner, widen
from fairseq_ext.phrase_based.options import Options
from fairseq_ext.phrase_based.orientations import NEXT, PREVIOUS
from fairseq_ext.phrase_based.search import EMPTY, orientation

# A path is an earlier one up to some depth, and from there the best way to another hypothesis.
_DETOUR = np.dtype([("total", "f8"), ("path", "i8"), ("depth", "i8"), ("place", "i8")])


@compiled
def best_paths(pool: Array, complete: Array, count: int, length: int) -> tuple[Array, Array]:
    """Find up to `count` best derivations. Return their totals and their paths.

    A path lists the places of its hypotheses, the last first, and is padded with EMPTY.
    """
    queue = np.zeros(count, _DETOUR)
    for rank in range(count):
        queue[rank].total = -np.inf
    for place in complete:
        _enqueue(queue, pool[place].score, widen(0), widen(0), place)

    totals, paths = np.zeros(count), np.zeros((count, length), np.int64)
    rank = 0
    while rank < count and queue[rank].total > -np.inf:
        detour = queue[rank]
        totals[rank], depth, place = detour.total, detour.depth, detour.place
        for shared in range(depth):
            paths[rank, shared] = paths[detour.path, shared]
        while place != EMPTY:
            paths[rank, depth] = place
            # A loser's fellow rivals were queued along with it.
            rival = pool[place].rival if pool[place].future > -np.inf else EMPTY
            while rival != EMPTY:
                loss = pool[place].score - pool[rival].score
                _enqueue(queue, totals[rank] - loss, rank, depth, widen(rival))
                rival = pool[rival].rival
            place, depth = pool[place].previous, depth + 1
        rank += 1
    return totals[:rank], paths[:rank]


@inner
def _enqueue(queue: Array, total: float, path: int, depth: int, place: int) -> None:
    """Insert a detour into the sorted queue, whose worst entry falls off the end."""
    rank = len(queue) - 1
    if total <= queue[rank].total:
        return
    while rank and queue[rank - 1].total < total:
        queue[rank] = queue[rank - 1]
        rank -= 1
    detour = queue[rank]
    detour.total, detour.path, detour.depth, detour.place = total, path, depth, place


@compiled
def path_features(pool: Array, paths: Array, options: Options, lm: Automaton) -> Array:
    """Sum each path's features: reordering, distortion, the language model, the options' own."""
    classes, own = options.reordering.shape[2], options.features.shape[1]
    distortion, fluency = 2 * classes, 2 * classes + 1
    features = np.zeros((len(paths), fluency + 1 + own))
    for rank in range(len(paths)):
        values, before, state = features[rank], EMPTY, first_state(lm)
        for place in paths[rank, ::-1]:
            if place == EMPTY:
                continue
            old, new = pool[before], pool[place]
            if classes:
                label = orientation(old, widen(new.start), widen(new.stop), classes)
                values[label] += options.reordering[new.option, PREVIOUS, label]
                if before != EMPTY:
                    values[classes + label] += options.reordering[old.option, NEXT, label]
            values[distortion] -= abs(new.start - old.stop)
            for word in range(options.word_starts[new.option], options.word_starts[new.option + 1]):
                score, state = advance(lm, state, options.words[word])
                values[fluency] += score
            for column in range(own):
                values[fluency + 1 + column] += options.features[new.option, column]
            before = place
        if before != EMPTY:
            values[fluency] += advance(lm, state, np.int32(END))[0]
    return features
