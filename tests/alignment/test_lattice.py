import math
from collections import Counter

import numpy as np
import pytest

from fairseq_ext.alignment.lattice import Band, Beads, Lattice
from fairseq_ext.alignment.lexicon import Lexicon
from fairseq_ext.alignment.matching import Matches
from fairseq_ext.alignment.sides import Runs

SHAPES = [(1, 0), (0, 1), (1, 1), (1, 2), (2, 1), (2, 2)]
BAND = Band.around(np.array([(0, 0), (1, 1), (2, 3), (3, 3), (4, 4), (5, 5)]), 0, 1)


def every_path(beads, cell=(0, 0)):
    if cell == tuple(beads.ends[:, -1]):
        yield []
    for n in np.flatnonzero((cell == beads.starts.T).all(1)):
        yield from ([n, *rest] for rest in every_path(beads, tuple(beads.ends[:, n])))


def test_probabilities_are_those_of_listing_every_path():
    beads = Beads.within(BAND, SHAPES)
    scores = np.random.default_rng(1).normal(size=len(beads)).astype(np.float32)
    is_pair, weights, runs, total = beads.is_pair, Counter(), 0, 0
    for path in every_path(beads):
        openings = "".join("p" if is_pair[n] else "o" for n in path).replace("p", " ").split()
        weight = math.exp(scores[path].sum() - 1.5 * len(openings))
        weights.update(dict.fromkeys(path, weight))
        runs, total = runs + weight * len(openings), total + weight
    found, found_runs, constant = Lattice(BAND, beads).probabilities(scores, -1.5)
    assert found == pytest.approx([weights[n] / total for n in range(len(beads))], abs=1e-5)
    assert (found_runs, constant) == pytest.approx((runs / total, math.log(total)), abs=1e-5)


def test_a_transposed_band_has_the_same_cells():
    rows, columns = BAND.transposed.cells()
    assert set(zip(columns, rows, strict=True)) == set(zip(*BAND.cells(), strict=True))


def test_a_beads_evidence_is_the_sum_of_its_words_log_ratios():
    table = np.random.default_rng(1).random((5, 3, 10)).astype(np.float32)  # two words a target
    matches = Matches(
        BAND, lambda i, a, b: (table[i, :, 2 * a : 2 * b].copy(), np.zeros(3)), np.arange(6) * 2, 2
    )
    beads = Beads.within(BAND, SHAPES[2:])

    def ratios(row, left, right):
        near = table[row, :, 2 * BAND.low[row] : 2 * BAND.high[row]].mean(1)
        return np.log(0.2 + 0.8 * table[row, :, 2 * left : 2 * right].mean(1) / near).sum()

    expected = [
        sum(ratios(row, left, right) for row in range(top, bottom))
        for (top, left), (bottom, right) in zip(beads.starts.T, beads.ends.T, strict=True)
    ]
    assert matches.whole(beads) == pytest.approx(expected, abs=1e-4)


def test_a_pair_cannot_vouch_for_its_own_words():
    said, given = Runs.of([[0, 1], [0, 2], [0]]), Runs.of([[3, 4], [3, 5], [3]])
    lexicon = Lexicon(said, given, np.ones(3), np.full(6, 0.01))
    words, others = np.array([0, 1]), np.array([3, 4])
    assert lexicon.chances(words, others, left_out=1)[1, 1] > 0.1
    (common, _), (_, rare) = lexicon.chances(words, others, left_out=0)
    assert common > 0.3
    assert rare == pytest.approx(0, abs=1e-6)
