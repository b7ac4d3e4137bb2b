"""A first, rough alignment in a wide band, which finds the passages that one side lacks.

It weighs lengths (Gale and Church, 1993) and how alike single sentences are, and has only beads
with one sentence on some side.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from fairseq_ext.alignment.lattice import Array, Band, Link, compiled
from fairseq_ext.alignment.sides import Side
from fairseq_ext.alignment.units import Ending

#: Two matrices, dense or sparse, whose rows' products say how alike two sentences are.
Likeness = tuple[Any, Any]

_FIRST_REACH = 400  # sentences on each side of the diagonal
_TRUST = 0.8  # that a rough bead is right
_BLOCK_ROWS = 128
_MOST_JOINED, _MOST_JOINED_CLAUSES = 4, 12
# Log odds, against the sentences being unrelated.
_PAIR, _JOINING, _JOINING_CLAUSE, _OPENING = 1.6, -1.0, -0.3, -6.0
#: How far apart the roots of two translations' lengths usually are, whatever the lengths.
_SPREAD = 1.15
#: The log odds for each standard deviation by which two sentences are more alike than most.
_ALIKE = 1.5


def shared_words(source: Side, target: Side, translations: sparse.csr_array) -> Likeness:
    """Bags of words, weighted by their rarity, with the source's translated."""
    weighted = []
    for side in (source, target):
        bags = side.words.bags(translations.shape[0])
        rarity = np.log((side.size + 1) / (bags.sum(0) + 1), dtype=np.float32)
        weighted.append(bags @ sparse.diags_array(rarity))
    first, second = (
        sparse.diags_array(np.diff(side.words.offsets).astype(np.float32) ** -0.5) @ bags
        for side, bags in zip((source, target), weighted, strict=True)
    )
    return sparse.csr_array(first @ translations), sparse.csr_array(second)


def sketch(
    source: Side, target: Side, likenesses: Sequence[Likeness], ratios: Sequence[float]
) -> list[Link]:
    """The best path under any of `ratios`, each a guess at how much longer the target's sentences
    are. The band is widened for as long as the path strays far from its middle."""
    stretched = source.lengths * (target.lengths[-1] / source.lengths[-1])
    columns = np.searchsorted(target.lengths, stretched).clip(max=target.size)
    diagonal = np.column_stack([np.arange(source.size + 1), columns])
    diagonal[-1] = source.size, target.size
    reach = _FIRST_REACH * (3 if target.has_clauses else 1)
    while True:
        band = Band.around(diagonal, 0, reach)
        alike = _alike(band, likenesses)
        found = [
            _viterbi(
                band.low,
                band.offsets,
                alike,
                *_spans(source, ratio**0.5),
                *_spans(target, ratio**-0.5),
            )
            for ratio in ratios
        ]
        path = max(found, key=lambda scored: scored[0])[1]
        if reach >= target.size or abs(path[:, 1] - columns[path[:, 0]]).max() < 0.6 * reach:
            steps = pairwise(path.tolist())
            return [Link(range(a[0], b[0]), range(a[1], b[1]), _TRUST) for a, b in steps]
        reach *= 2


def _spans(side: Side, ratio: float) -> tuple[Array, Array]:
    """`cells × sizes`: the root of the length of the sentences that end at each cell, and the cost
    of joining them."""
    sizes = np.arange((_MOST_JOINED_CLAUSES if side.has_clauses else _MOST_JOINED) + 1)
    ends = np.arange(side.size + 1)[:, None]
    starts = (ends - sizes).clip(min=0)
    costs = np.where(side.endings >= Ending.SPACE, _JOINING_CLAUSE, _JOINING)
    joints = np.append([0, 0], np.cumsum(costs))
    roots = np.sqrt(ratio * (side.lengths[ends] - side.lengths[starts]))
    return roots / _SPREAD, _PAIR / 2 + joints[ends] - joints[starts + 1]


def _alike(band: Band, likenesses: Sequence[Likeness]) -> Array:
    """For each cell, the log odds that the two sentences before it translate each other."""
    alike = np.zeros(band.offsets[-1], np.float32)
    for start in range(1, len(band.low), _BLOCK_ROWS):
        end = min(start + _BLOCK_ROWS, len(band.low))
        left, right = max(band.low[start], 1), band.high[end - 1] + 1
        block = np.zeros((end - start, right - left), np.float32)
        for first, second in likenesses:
            products = first[start - 1 : end - 1] @ second[left - 1 : right - 1].T
            products = products.toarray() if sparse.issparse(products) else products
            products -= products.mean(1, keepdims=True)
            spread = products.std(1, keepdims=True)
            z = products / (spread + 0.2 * spread.mean() + 1e-9)
            block += _ALIKE * z.clip(max=5)
        for row in range(start, end):
            columns = block[row - start, max(band.low[row] - left, 0) : band.high[row] + 1 - left]
            alike[band.offsets[row + 1] - len(columns) : band.offsets[row + 1]] = columns
    return alike


@compiled
def _viterbi(
    low: Array,
    offsets: Array,
    alike: Array,
    source_roots: Array,
    source_joints: Array,
    target_roots: Array,
    target_joints: Array,
) -> tuple[float, Array]:
    """The score of the best path through the band, and its cells, `cells × 2`."""
    # The best score of each cell, and of reaching it by an omission, with the steps that give them.
    best, omitting = np.full(len(alike), -1e9, np.float32), np.full(len(alike), -1e9, np.float32)
    steps, skips = np.zeros(len(alike), np.int8), np.zeros(len(alike), np.int8)
    best[0] = 0
    first = offsets[:-1] - low  # Cell (i, j) is number first[i] + j.
    tallest, widest = source_roots.shape[1] - 1, target_roots.shape[1] - 1
    for i in range(len(low)):
        for cell in range(max(offsets[i], 1), offsets[i + 1]):
            j = cell - first[i]
            top, step, skip = -1e9, 0, 0
            for upward in (1, 0):
                before = first[i - 1] + j if upward else cell - 1
                if (i > 0 and before < offsets[i]) if upward else j > low[i]:
                    goes_on = omitting[before] > best[before] + _OPENING
                    score = omitting[before] if goes_on else best[before] + _OPENING
                    if score > top:
                        top, skip = score, 2 * goes_on + upward
            omitting[cell], skips[cell] = top, skip
            summed = 0.0
            for size in range(1, min(tallest, i) + 1):  # source sentences to one
                before = first[i - size] + j - 1
                if not offsets[i - size] <= before < offsets[i - size + 1] - 1:
                    break
                summed += alike[first[i - size + 1] + j]
                fit = _fit(source_roots[i, size] - target_roots[j, 1])
                score = (
                    best[before]
                    + summed / size**0.5
                    + fit
                    + source_joints[i, size]
                    + target_joints[j, 1]
                )
                if score > top:
                    top, step = score, size
            summed = alike[cell]
            most = min(widest, j - low[i]) if i else 0
            for size in range(2, most + 1):  # one to target sentences
                summed += alike[cell - size + 1]
                before = first[i - 1] + j - size
                if before < offsets[i]:
                    fit = _fit(source_roots[i, 1] - target_roots[j, size])
                    score = (
                        best[before]
                        + summed / size**0.5
                        + fit
                        + target_joints[j, size]
                        + source_joints[i, 1]
                    )
                    if score > top:
                        top, step = score, -size
            best[cell], steps[cell] = top, step

    i, j, goes_on = len(low) - 1, len(target_roots) - 1, False
    path = [(i, j)]
    while i or j:
        step, skip = steps[first[i] + j], skips[first[i] + j]
        if goes_on or step == 0:
            i, j, goes_on = i - skip % 2, j - 1 + skip % 2, skip >= 2
        else:
            i, j = (i - step, j - 1) if step > 0 else (i - 1, j + step)
        path.append((i, j))
    return best[-1], np.array(path[::-1])


@compiled
def _fit(difference: float) -> float:
    """A normal distribution's log density, with heavier tails."""
    return -(0.5 * difference**2 if abs(difference) < 1.5 else 1.5 * abs(difference) - 1.125)
