"""The evidence for and against a bead, as named numbers that are weighted and added up.

Every feature treats the two sides alike, so it doesn't matter which is called the source.
"""

from collections.abc import Iterator

import numpy as np

from fairseq_ext.alignment.lattice import Array, Band, Beads
from fairseq_ext.alignment.matching import Matches
from fairseq_ext.alignment.sides import PIECE_NORM, Side, running_sum
from fairseq_ext.alignment.units import Ending

Features = Iterator[tuple[str, Array]]

_TEMPERATURE = 0.055


def omission_features(sides: tuple[Side, Side], beads: Beads) -> Features:
    def of_omitted(source: Array, target: Array) -> Array:
        is_target = beads.starts[0] == beads.ends[0]
        places = np.where(is_target, len(source) + beads.starts[1], beads.starts[0])
        return np.append(source, target)[places]

    endings = of_omitted(*(side.endings for side in sides))
    lengths = of_omitted(*(np.diff(side.lengths) for side in sides))
    yield "omission", np.ones(len(beads))
    yield "omitted length", np.sqrt(lengths) / 10
    yield "omitted letters", of_omitted(*(side.letter_share for side in sides))
    yield "omitted without a stop", endings == Ending.NOTHING
    yield "omitted clause", endings >= Ending.SPACE
    yield "omitted clause that goes on", endings >= Ending.SPACE_BY_NAME


def form_features(sides: tuple[Side, Side], beads: Beads, ratio: float) -> Features:
    """The features of the shapes, lengths and punctuation of beads that are pairs."""
    each = list(zip(sides, beads.starts, beads.ends, strict=True))

    def joints(marked: list[Array]) -> list[Array]:
        """On each side, how many units are marked, of those that end inside the bead."""
        sums = [running_sum(marks).astype(np.float32) for marks in marked]
        return [sums[n][end - 1] - sums[n][start] for n, (_, start, end) in enumerate(each)]

    first, second = joints([side.endings < Ending.SPACE for side in sides])
    fewer, more = np.minimum(first, second), np.maximum(first, second)
    yield "pair", np.ones(len(beads))
    yield "one to many", more > 0
    yield "many to many", fewer > 0
    yield "joined on both sides", fewer
    if not any(side.has_clauses for side in sides):
        skew = np.log(ratio * np.diff(sides[0].lengths).mean() / np.diff(sides[1].lengths).mean())
        yield "joined where sentences are shorter", (second - first) * skew.clip(-0.7, 0.7)
    for ending in Ending:
        if any(ending in side.endings for side in sides):
            name = ending.name.lower().replace("_", " ")
            yield f"joined at {name}", np.add(*joints([side.endings == ending for side in sides]))

    first, second = (side.endings[end - 1] for side, _, end in each)
    yield "same last mark", (first == second) & (first > Ending.STOP) & (first < Ending.SPACE)
    yield "one side ends without a stop", (first == Ending.NOTHING) != (second == Ending.NOTHING)
    if all(side.ends_paragraph[:-1].any() for side in sides):
        first, second = (side.ends_paragraph[end - 1] for side, _, end in each)
        yield "both end paragraphs", first & second
    yield "joined paragraphs", np.add(*joints([side.ends_paragraph for side in sides]))

    first, second = (side.lengths[end] - side.lengths[start] for side, start, end in each)
    first, second = np.sqrt(first * ratio**0.5), np.sqrt(second / ratio**0.5)
    yield "length", np.log(first + second)
    yield "length difference", abs(first - second)
    yield "log length difference", np.log1p((first - second) ** 2)
    yield "length ratio", abs(np.log(first / second))


def match_features(name: str, matches: tuple[Matches, Matches], beads: Beads) -> Features:
    forward, backward = matches
    whole = forward.whole(beads) + backward.whole(beads.transposed)
    yield name, whole / 10
    yield f"{name}, damped", np.arcsinh(whole / 5)
    yield f"{name} at the edges", forward.edges(beads) + backward.edges(beads.transposed)


def match_pieces(side: Side, other: Side, band: Band) -> Matches:
    """Compares the encoder's vectors for single pieces, as BERTScore does (Zhang et al., 2020).
    They show which clause went where, which the vectors of whole sentences blur."""
    own, others = side.pieces, other.pieces
    assert own and others

    def affinities(row: int, start: int, end: int) -> tuple[Array, Array]:
        pieces = own.span(row, row + 1) * np.float32(1 / (PIECE_NORM**2 * _TEMPERATURE))
        products = pieces @ others.span(start, end).astype(np.float32).T
        return np.exp(products, out=products), np.ones(len(pieces))

    return Matches(band, affinities, others.offsets, other.most_joined)
