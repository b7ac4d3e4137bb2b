"""Word translations, learnt from the very documents that are being aligned.

The model is IBM Model 1 with a preference for the diagonal (Dyer et al., 2013). A pair is always
judged by the counts of all the other pairs. Otherwise its rare words would vouch for it, right or
wrong.
"""

import numpy as np
from scipy import sparse

from fairseq_ext.alignment.lattice import Array, compiled
from fairseq_ext.alignment.sides import Runs

_ITERATIONS = 4
_DIAGONAL = 3.0
#: The count that a word has as its own translation before any is seen.
_IDENTITY = 1.0
#: Added to a word's count, so that a rare word has no sure translation.
_SMOOTHING = 2.0
#: The weight of a word's frequency, beside the mean probability that it has as a translation.
UNEXPLAINED = 0.2


class Lexicon:
    """p(word | given word), from pairs of `said` and `given` words."""

    def __init__(self, said: Runs, given: Runs, trust: Array, frequencies: Array) -> None:
        """`trust` is the probability that each pair is right."""
        size = len(frequencies)
        self._pairs = said.items, said.offsets, given.items, given.offsets
        self._starts = np.append(0, np.cumsum(np.diff(said.offsets) * np.diff(given.offsets)))
        # An entry for each said word of a pair with each of its given words.
        together = sparse.csr_array(said.bags(size).T @ given.bags(size))
        together.sort_indices()
        self._table = together.indptr.astype(np.int64), together.indices.astype(np.int64)
        self._entries = _find_entries(*self._pairs, *self._table, self._starts[-1])
        self._shares = np.zeros(len(self._entries), np.float32)
        self._counts, self._totals = np.zeros(together.nnz), np.zeros(size)
        for iteration in range(_ITERATIONS):
            _estimate(
                *self._pairs,
                self._entries,
                self._shares,
                self._counts,
                self._totals,
                trust,
                frequencies,
                iteration == 0,
            )

    def chances(self, words: Array, given: Array, left_out: int) -> Array:
        """`words × given`: p(word | given word), as if the pair `left_out` had never been seen."""
        shares = self._shares[self._starts[left_out] : self._starts[left_out + 1]]
        said_items, said_offsets, given_items, given_offsets = self._pairs
        own_said = said_items[said_offsets[left_out] : said_offsets[left_out + 1]]
        own_given = given_items[given_offsets[left_out] : given_offsets[left_out + 1]]
        return _chances(
            words, given, *self._table, self._counts, self._totals, own_said, own_given, shares
        )

    def repeated(self) -> sparse.csr_array:
        """`said × given`: the probabilities that rest on more than one pair, and each word as its
        own translation."""
        starts, given = self._table
        size = len(self._totals)
        chances = (self._counts - 1).clip(min=0) / (self._totals[given] + _SMOOTHING)
        table = sparse.csr_array((chances * (chances > 0.05), given, starts), (size, size))
        return (table + sparse.eye_array(size) / 2).astype(np.float32)


@compiled
def _find_entries(
    said: Array,
    said_at: Array,
    given: Array,
    given_at: Array,
    rows: Array,
    columns: Array,
    size: int,
) -> Array:
    entries, n = np.empty(size, np.int32), 0
    for pair in range(len(said_at) - 1):
        for word in said[said_at[pair] : said_at[pair + 1]]:
            row = columns[rows[word] : rows[word + 1]]
            for other in given[given_at[pair] : given_at[pair + 1]]:
                entries[n] = rows[word] + np.searchsorted(row, other)
                n += 1
    return entries


@compiled
def _estimate(
    said: Array,
    said_at: Array,
    given: Array,
    given_at: Array,
    entries: Array,
    shares: Array,
    counts: Array,
    totals: Array,
    trust: Array,
    frequencies: Array,
    is_first: bool,
) -> None:
    """One round of EM, a pair at a time: take its counts out, share each said word among the
    given ones, and put the new counts in."""
    start = 0
    for pair in range(len(trust)):
        words = said[said_at[pair] : said_at[pair + 1]]
        others = given[given_at[pair] : given_at[pair + 1]]
        height, width = len(words), len(others)
        for n in range(height * width):
            counts[entries[start + n]] -= shares[start + n]
            totals[others[n % width]] -= shares[start + n]
        for row in range(height):
            here, word = start + row * width, words[row]
            total = nearness = 0.0
            for k in range(width):
                near = 1 / (1 + (_DIAGONAL * ((row + 0.5) / height - (k + 0.5) / width)) ** 2)
                count = 0 if is_first else max(counts[entries[here + k]], 0)
                count += _IDENTITY * (word == others[k]) + _SMOOTHING * frequencies[word]
                shares[here + k] = (
                    near * count / (_SMOOTHING + (0 if is_first else totals[others[k]]))
                )
                total += shares[here + k]
                nearness += near
            total += UNEXPLAINED * nearness * frequencies[word]
            for k in range(width):
                shares[here + k] *= trust[pair] / total
        for n in range(height * width):
            counts[entries[start + n]] += shares[start + n]
            totals[others[n % width]] += shares[start + n]
        start += height * width


@compiled
def _chances(
    words: Array,
    given: Array,
    rows: Array,
    columns: Array,
    counts: Array,
    totals: Array,
    own_said: Array,
    own_given: Array,
    shares: Array,
) -> Array:
    found, left = np.zeros(len(totals), np.float32), totals.copy()
    width = len(own_given)
    for n in range(len(shares)):
        left[own_given[n % width]] -= shares[n]
    chances = np.empty((len(words), len(given)), np.float32)
    for row, word in enumerate(words):
        for entry in range(rows[word], rows[word + 1]):
            found[columns[entry]] = counts[entry]
        for place in range(len(own_said)):
            if own_said[place] == word:
                for k in range(width):
                    found[own_given[k]] -= shares[place * width + k]
        found[word] += _IDENTITY
        for k, other in enumerate(given):
            chances[row, k] = max(found[other], 0) / (left[other] + _SMOOTHING)
        for entry in range(rows[word], rows[word + 1]):
            found[columns[entry]] = 0
        found[word] = 0
    return chances
