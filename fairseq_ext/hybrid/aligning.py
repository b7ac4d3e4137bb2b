"""Aligns a corpus several times over, with its sides cut into pieces or into words.

Each view makes its own mistakes, so together they give more good phrases than the best alone.
"""

from collections.abc import Sequence
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairseq_ext.alignment.words import align
from fairseq_ext.hardware import default_cores
from fairseq_ext.hybrid.corpus import VIEWS, as_words, bare, pieces_of, read_split, spelling
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.links import write_links
from fairseq_ext.storage import check_folder, writing_folder
from fairseq_ext.text.codec import SideCodec, TextCodec
from fairseq_ext.text.subwords import CONTINUES
from fairseq_ext.text.tokens import word_ranges

_STEM_LETTERS = 5


class _Cut(NamedTuple):
    """One side of a corpus, cut into units."""

    units: list[list[str]]
    #: For each unit of each sentence, the places of its pieces.
    places: list[Sequence[Sequence[int]]]


def write_views(data: Path, count: int, samplers: int, seed: int, out: Path) -> None:
    """Write the links of the first `count` views to the folder `out`, between pieces."""
    check_folder(data, "data")
    codec = TextCodec.load(data)
    sides = zip((codec.source, codec.target), read_split(codec, "train"), strict=True)
    cuts = [
        {"pieces": _in_pieces(text)} | ({"words": _in_words(side, text)} if count > 1 else {})
        for side, text in sides
    ]
    with writing_folder(out, "links") as folder:
        for number, view in enumerate(VIEWS[:count]):
            source, target = map(dict.__getitem__, cuts, view.split("-"), strict=True)
            found = align(source.units, target.units, seed + number, default_cores(), samplers)
            links = (
                [(s, t) for i, j in own for s in here[i] for t in there[j]]
                for own, here, there in zip(found, source.places, target.places, strict=True)
            )
            write_links(folder / view, links)
            print(f"aligned {view.replace('-', ' with ')}", flush=True)


def _in_pieces(sentences: list[Array]) -> _Cut:
    singles: list[Sequence[int]] = [(place,) for place in range(max(map(len, sentences)))]
    return _Cut(as_words(sentences), [singles] * len(sentences))


def _in_words(side: SideCodec, sentences: list[Array]) -> _Cut:
    """Group each sentence's pieces into words.

    A language that has spaces is likely to have suffixes too, so its words are cut to stems.
    """
    cut, stem = _Cut([], []), slice(_STEM_LETTERS if side.language.spaced else None)
    for pieces in pieces_of(side, sentences):
        spellings = [spelling(side.rules, piece) for piece in pieces]
        if side.rules.granularity.startswith("word"):
            owners = [0, *accumulate(not piece.endswith(CONTINUES) for piece in pieces)]
        else:
            starts = [start for start, _ in word_ranges("".join(spellings), side.language)]
            owners = np.searchsorted(
                starts, [0, *accumulate(map(len, spellings))], "right"
            ).tolist()
        places = [list(own) for _, own in groupby(range(len(pieces)), owners.__getitem__)]
        cut.units.append([bare("".join(spellings[n] for n in own))[stem] for own in places])
        cut.places.append(places)
    return cut
