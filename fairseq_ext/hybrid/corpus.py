"""Reads a data folder's sentences as arrays of their pieces' numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from fairseq_ext.corpus.indexed import read_dataset
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.links import Links, read_links
from fairseq_ext.storage import check_folder
from fairseq_ext.text.codec import FIRST_TOKEN, STAND_INS, Rules, SideCodec, TextCodec
from fairseq_ext.text.subwords import CONTINUES

#: The units of the source and of the target in each alignment, the most useful first.
VIEWS = ("pieces-pieces", "words-words", "words-pieces", "pieces-words")


@dataclass(frozen=True)
class AlignedCorpus:
    codec: TextCodec
    sources: list[Array]
    targets: list[Array]
    #: The links of each view, for each pair.
    views: list[list[Links]]

    @classmethod
    def read(cls, data: Path, links: Path) -> Self:
        check_folder(data, "data")
        codec = TextCodec.load(data)
        sides = read_split(codec, "train")
        names = check_folder(links, "links").files
        return cls(codec, *sides, [read_links(links / name, *sides) for name in names])


def read_split(codec: TextCodec, split: str) -> tuple[list[Array], list[Array]]:
    sides = codec.source, codec.target
    sources, targets = (read_dataset(codec.dataset(split, side)) for side in sides)
    return sources, targets


def numbered(side: SideCodec, pieces: Iterable[str]) -> Array:
    return np.array(side.numbers(pieces)[:-1], np.int32)


def pieces_of(side: SideCodec, sentences: Iterable[Array]) -> list[list[str]]:
    """Undo `numbered`."""
    pieces = np.array([""] * FIRST_TOKEN + list(side.vocabulary), object)
    return [pieces[sentence].tolist() for sentence in sentences]


@lru_cache(1 << 16)
def spelling(rules: Rules, piece: str) -> str:
    """Spell a piece, with any space that follows it."""
    letters = "§" if piece in STAND_INS else rules.join(piece.removesuffix(CONTINUES))
    is_before_space = rules.language.spaced and not piece.endswith(CONTINUES)
    return letters + " " * (is_before_space or not letters)


def bare(text: str) -> str:
    return text.casefold().replace(" ", "")


def as_words(sentences: Iterable[Array]) -> list[list[str]]:
    """Spell each number as a word, for code that was written for text."""
    names: dict[int, str] = {}
    return [[names.get(n) or names.setdefault(n, str(n)) for n in s.tolist()] for s in sentences]
