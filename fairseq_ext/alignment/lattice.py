"""All the ways to align two documents, as paths through a grid.

The cell (i, j) stands after i source sentences and j target sentences. A step from one cell to a
later one is a bead (Brown et al., 1991): some source sentences and their translation, or one
sentence that has none. Only a band of cells is searched, so the work is linear.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.compat.numba import compiler

Array = NDArray[Any]
#: The numbers of source and target sentences in a bead.
Shape = tuple[int, int]

compiled = compiler(error_model="numpy", fastmath={"reassoc", "contract"})


@dataclass(frozen=True)
class Link:
    """A bead of the chosen path. One range is empty if the other's sentence is omitted."""

    source: range
    target: range
    #: The probabilities that the bead is exactly right, that the right path passes through the
    #: cell at its end, and that the most doubtful of its sentences has a translation.
    probability: float
    cut: float = 1.0
    translated: float = 1.0


@dataclass(frozen=True)
class Band:
    """Row i holds the cells from column `low[i]` to `high[i]`, inclusive. Neither ever falls."""

    low: Array
    high: Array

    @classmethod
    def around(cls, path: Array, rows: int, columns: int) -> Self:
        """The cells within so many rows and columns of a path, which is `cells × 2`."""
        last_row, last_column = path[-1]
        each = np.arange(last_row + 1)
        before = (np.searchsorted(path[:, 0], each - rows) - 1).clip(min=0)
        after = np.searchsorted(path[:, 0], each + rows, "right").clip(max=len(path) - 1)
        return cls(
            (path[before, 1] - columns).clip(min=0),
            (path[after, 1] + columns).clip(max=last_column),
        )

    @cached_property
    def offsets(self) -> Array:
        """The number of each row's first cell, and then the number of cells."""
        return np.append(0, np.cumsum(self.high - self.low + 1))

    @cached_property
    def transposed(self) -> Band:
        columns = np.arange(self.high[-1] + 1)
        last = np.searchsorted(self.low, columns, "right") - 1
        return Band(np.searchsorted(self.high, columns), last)

    def cells(self) -> tuple[Array, Array]:
        """The row and the column of every cell, in order."""
        rows = np.repeat(np.arange(len(self.low)), np.diff(self.offsets))
        return rows, np.arange(len(rows)) - (self.offsets[:-1] - self.low)[rows]

    def number(self, rows: Array, columns: Array) -> Array:
        return (self.offsets[:-1] - self.low).astype(np.int32)[rows] + columns

    def holds(self, other: Band) -> bool:
        return bool((self.low <= other.low).all() and (other.high <= self.high).all())


@dataclass(frozen=True)
class Beads:
    """Bead n joins the source sentences `starts[0, n] : ends[0, n]` to the target sentences
    `starts[1, n] : ends[1, n]`. Beads are in the order of the cells at which they end."""

    starts: Array
    ends: Array

    @classmethod
    def within(cls, band: Band, shapes: Sequence[Shape]) -> Self:
        """All the beads of these shapes that have their four corners in the band."""
        rows, columns = band.cells()
        fits = np.empty((len(rows), len(shapes)), bool)
        for number, (height, width) in enumerate(shapes):
            above = (rows - height).clip(min=0)
            inside = (columns - width >= band.low[rows]) & (columns <= band.high[above])
            fits[:, number] = inside & (rows >= height)
        ends = np.repeat(np.array([rows, columns], np.int32), fits.sum(1), axis=1)
        sizes = [np.broadcast_to(side, fits.shape)[fits] for side in np.array(shapes, np.int8).T]
        return cls(ends - np.array(sizes), ends)

    def __len__(self) -> int:
        return self.ends.shape[1]

    def __getitem__(self, chosen: Array | slice) -> Beads:
        return Beads(self.starts[:, chosen], self.ends[:, chosen])

    @property
    def is_pair(self) -> Array:
        return (self.ends[0] > self.starts[0]) & (self.ends[1] > self.starts[1])

    @property
    def transposed(self) -> Beads:
        return Beads(self.starts[::-1], self.ends[::-1])


class Lattice:
    """A semi-Markov model: a path's log probability is the sum of its beads' scores, plus
    `opening` for each run of omissions, less a constant."""

    def __init__(self, band: Band, beads: Beads) -> None:
        self._beads = beads
        self._graph = (
            band.number(*beads.starts),
            band.number(*beads.ends),
            beads.is_pair,
            int(band.offsets[-1]),
        )

    def probabilities(self, scores: Array, opening: float) -> tuple[Array, float, float]:
        """Each bead's probability, the expected number of runs of omissions, and the constant."""
        return _forward_backward(*self._graph, scores, opening)

    def decode(self, probabilities: Array) -> list[Link]:
        """The path with the most right beads expected, less half the number of its beads, which
        suits F1."""
        beads, chances = self._beads, probabilities.copy()
        omitted = []
        for side in range(2):  # A sentence is omitted alike wherever the other side stands.
            omits = beads.starts[1 - side] == beads.ends[1 - side]
            sentences = beads.starts[side, omits]
            omitted.append(np.bincount(sentences, chances[omits]))
            chances[omits] = omitted[side][sentences]
        origins, goals, _, cells = self._graph
        chosen = _best_path(origins, goals, cells, chances - 0.5 + 1e-3 * probabilities)
        visits = np.bincount(goals, probabilities)
        links = []
        for n in chosen:
            spans = list(map(range, beads.starts[:, n], beads.ends[:, n], strict=True))
            risk = max(omitted[side][unit] for side in range(2) for unit in spans[side])
            links.append(Link(spans[0], spans[1], float(chances[n]), visits[goals[n]], 1 - risk))
        return links


@compiled
def _forward_backward(
    origins: Array, goals: Array, is_pair: Array, cells: int, scores: Array, opening: float
) -> tuple[Array, float, float]:
    # The log weight of the paths that reach a cell by a pair, and by an omission.
    paired, omitted = np.full(cells, -1e30), np.full(cells, -1e30)
    paired[0] = 0
    for n in range(len(scores)):
        origin, goal = origins[n], goals[n]
        if is_pair[n]:
            paired[goal] = _add(paired[goal], _add(paired[origin], omitted[origin]) + scores[n])
        else:
            before = _add(paired[origin] + opening, omitted[origin])
            omitted[goal] = _add(omitted[goal], before + scores[n])
    total = _add(paired[-1], omitted[-1])

    # The same for the paths that go on from a cell, having reached it in each way.
    after_pair, after_omission = np.full(cells, -1e30), np.full(cells, -1e30)
    after_pair[-1] = after_omission[-1] = 0
    probabilities, runs = np.empty(len(scores), np.float32), 0.0
    for n in range(len(scores) - 1, -1, -1):
        origin, goal = origins[n], goals[n]
        rest = scores[n] + (after_pair[goal] if is_pair[n] else after_omission[goal])
        opened = rest if is_pair[n] else rest + opening
        after_pair[origin] = _add(after_pair[origin], opened)
        after_omission[origin] = _add(after_omission[origin], rest)
        from_pair = np.exp(max(paired[origin] + opened - total, -50))
        probabilities[n] = from_pair + np.exp(max(omitted[origin] + rest - total, -50))
        runs += 0 if is_pair[n] else from_pair
    return probabilities, runs, total


@compiled
def _add(first: float, second: float) -> float:
    """Adds two numbers that are kept as logarithms."""
    larger, gap = max(first, second), abs(first - second)
    return larger + np.log1p(np.exp(-gap)) if gap < 20 else larger


@compiled
def _best_path(origins: Array, goals: Array, cells: int, gains: Array) -> Array:
    best, last = np.full(cells, -np.inf), np.zeros(cells, np.int64)
    best[0] = 0
    for n in range(len(gains)):
        if best[origins[n]] + gains[n] > best[goals[n]]:
            best[goals[n]], last[goals[n]] = best[origins[n]] + gains[n], n
    path = [last[-1]]
    while origins[path[-1]]:
        path.append(last[origins[path[-1]]])
    return np.array(path[::-1])
