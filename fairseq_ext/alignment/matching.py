"""How well the words of each sentence are explained by the sentences near its translation.

A word's evidence for a span of the other side is a log ratio: how well that span's words explain
it, against how well all the words nearby do. So a word that suits the whole passage counts for
nothing. The lexicon and the encoder's vectors differ only in what explains a word.
"""

from collections.abc import Callable

import numpy as np

from fairseq_ext.alignment.lattice import Array, Band, Beads, compiled

#: For a sentence and a span of the other side, `words × other words` affinities, and the affinity
#: that each word has for anything.
Affinities = Callable[[int, int, int], tuple[Array, Array]]

_EDGE_WORDS = 5.0  # The weight of a word falls by 1/e in this distance from a sentence's edge.
_LEAST_RATIO = 0.2


class Matches:
    """The evidence of one side's words, for all the beads of a band."""

    def __init__(self, band: Band, affinities: Affinities, offsets: Array, widest: int) -> None:
        """`offsets` are those of the other side's words, and `widest` is its longest span."""
        self._band = band
        spans = np.zeros((band.offsets[-1], widest + 1), np.float32)
        self._edges = np.zeros((2, band.offsets[-1]), np.float32)
        for row in range(len(band.low) - 1):
            low, high = band.low[row], band.high[row]
            cells = slice(band.offsets[row], band.offsets[row + 1])
            if high > low:
                bounds = offsets[low : high + 1] - offsets[low]
                _weigh(*affinities(row, low, high), bounds, spans[cells], *self._edges[:, cells])
        self._spans = _SpanSums(band, spans)

    def whole(self, beads: Beads) -> Array:
        return self._spans(beads)

    def edges(self, beads: Beads) -> Array:
        """For the first words of the two sides matching, and the last."""
        heads = self._edges[0, self._band.number(*beads.starts)]
        return heads + self._edges[1, self._band.number(beads.ends[0] - 1, beads.ends[1])]


class _SpanSums:
    """Sums a table over the source sentences of beads. `table[cell, width]` is for the sentence
    after the cell's row, and for so many target sentences before its column."""

    def __init__(self, band: Band, table: Array) -> None:
        self._band = band
        self._sums = np.zeros_like(table)  # of the rows above each cell
        for row in range(1, len(band.low)):
            shared = band.high[row - 1] - band.low[row] + 1
            start = band.offsets[row]
            above = slice(start - shared, start)
            self._sums[start : start + shared] = self._sums[above] + table[above]

    def __call__(self, beads: Beads) -> Array:
        widths = beads.ends[1] - beads.starts[1]
        below = self._sums[self._band.number(*beads.ends), widths]
        return below - self._sums[self._band.number(beads.starts[0], beads.ends[1]), widths]


@compiled
def _weigh(
    affinities: Array, floors: Array, bounds: Array, spans: Array, heads: Array, tails: Array
) -> None:
    words, sentences = len(affinities), len(bounds) - 1
    fading = np.exp(-np.arange(max(words, np.diff(bounds).max())) / _EDGE_WORDS).astype(np.float32)
    faded = np.cumsum(fading)
    sums, first, last = np.zeros(sentences + 1), np.empty(sentences), np.empty(sentences)
    products = np.ones(spans.shape)  # Logarithms are taken seldom, since they are slow.
    for word in range(words):
        for n in range(sentences):
            row = affinities[word, bounds[n] : bounds[n + 1]]
            total = head = tail = np.float32(0)
            for k in range(len(row)):
                total += row[k]
                head += row[k] * fading[k]
                tail += row[k] * fading[len(row) - 1 - k]
            sums[n + 1] = sums[n] + total
            first[n], last[n] = head / faded[len(row) - 1], tail / faded[len(row) - 1]
        scale = (1 - _LEAST_RATIO) / (sums[-1] / bounds[-1] + floors[word])
        least = _LEAST_RATIO + scale * floors[word]
        for end in range(1, sentences + 1):
            for width in range(1, min(end + 1, spans.shape[1])):
                mean = (sums[end] - sums[end - width]) / (bounds[end] - bounds[end - width])
                products[end, width] *= least + scale * mean
            if word < 3 * _EDGE_WORDS:
                heads[end - 1] += fading[word] * np.log(least + scale * first[end - 1])
            if words - word <= 3 * _EDGE_WORDS:
                tails[end] += fading[words - 1 - word] * np.log(least + scale * last[end - 1])
        if word % 64 == 63 or word == words - 1:
            spans += np.log(products)
            products[:] = 1
