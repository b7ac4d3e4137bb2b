"""Text with inline markup, as lines for a translator and back.

Every format reads a paragraph into pieces, which are strings and `Tag`s. The translator sees the
tags as XLIFF writes them, `<g id="1">…</g>` and `<x id="2"/>`, and never sees what they stand for.
So no answer can add markup to a document, or take any away.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby
from typing import Any

import regex

_STAND_IN = re.compile(r'(</g>|<g id="[^"<>]*">|<x id="[^"<>]*"/>)')
_LETTER = regex.compile(r"\p{L}")
# Characters that XML forbids, or that would end a line.
_CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029\ud800-\udfff\ufffe\uffff]+")
WIDE = r"\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}"
_UNSPACED = rf"[[{WIDE}\p{{Line_Break=Complex_Context}}]--\p{{Hangul}}]"
_LINE_END = r"[ \t]*+[\r\n][ \t\r\n]*+"
_BETWEEN_UNSPACED = regex.compile(rf"(?V1)(?<={_UNSPACED}){_LINE_END}(?={_UNSPACED})")
_BETWEEN_WORDS = regex.compile(rf"(?<![ \t]){_LINE_END}")


class Kind(Enum):
    OPEN = auto()
    CLOSE = auto()
    #: Goes where the translation puts it, like an image or a piece of code.
    LONE = auto()
    #: Like `LONE`, but such tags keep their order, like the two ends of a comment's range.
    ORDERED = auto()
    #: Stays in place, and the text on each side is translated apart.
    BREAK = auto()


_SINGLE = Kind.LONE, Kind.ORDERED


@dataclass(frozen=True, eq=False)
class Tag:
    kind: Kind
    #: Whatever the format needs to write the tag again.
    value: Any
    #: The same for the two tags of a pair.
    name: object = None


Piece = str | Tag


def has_letters(pieces: Iterable[Piece]) -> bool:
    return any(isinstance(piece, str) and _LETTER.search(piece) for piece in pieces)


def joined(pieces: Iterable[Piece]) -> list[Piece]:
    """The same pieces, with neighbouring strings made one and empty ones dropped."""
    result: list[Piece] = []
    for is_text, group in groupby(filter(None, pieces), lambda piece: isinstance(piece, str)):
        run = list(group)
        result += ["".join(map(str, run))] if is_text else run
    return result


def _on_one_line(text: str) -> str:
    """Makes each line end a space, or nothing between characters of a script without spaces."""
    if "\n" in text or "\r" in text:
        text = _BETWEEN_WORDS.sub(" ", _BETWEEN_UNSPACED.sub("", text))
    return _CONTROLS.sub(" ", text)


def partners(pieces: list[Piece]) -> dict[int, int]:
    """For each tag of a well-nested pair with no break inside, the position of the other."""
    found: dict[int, int] = {}
    opened: list[tuple[int, object]] = []
    for index, piece in enumerate(pieces):
        if isinstance(piece, str) or piece.kind in _SINGLE:
            continue
        if piece.kind is Kind.OPEN:
            opened.append((index, piece.name))
        elif piece.kind is Kind.CLOSE and opened and opened[-1][1] == piece.name:
            start, _ = opened.pop()
            found |= {start: index, index: start}
        else:
            opened.clear()
    return found


class Passage:
    """A paragraph, cell, cue or message. It makes one line, or several if it has breaks.

    A line end in its text is taken for wrapping, and is not a break.
    """

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self.source = joined(pieces)
        #: The source, until `fill` is called.
        self.translation = self.source
        self._parts = list(_split(self.source))

    @property
    def lines(self) -> list[str]:
        return [part.text for part in self._parts if isinstance(part, _Line)]

    @property
    def text(self) -> str:
        """The source on one line, with a space for each break, image or the like."""
        spaced = Kind.BREAK, Kind.LONE
        parts = (p if isinstance(p, str) else " " * (p.kind in spaced) for p in self.source)
        return re.sub(" +", " ", _on_one_line("".join(parts))).strip()

    @property
    def is_changed(self) -> bool:
        return self.translation != self.source

    def fill(self, translations: Mapping[str, str]) -> None:
        """Sets `translation` from a translation of each of `lines`."""
        self.translation = joined(
            piece
            for part in self._parts
            for piece in (part.read(translations[part.text]) if isinstance(part, _Line) else [part])
        )


def _split(pieces: list[Piece]) -> Iterator[Piece | _Line]:
    """Cuts at breaks and at tags without a partner, so that each line's tags are well nested."""
    pairs = partners(pieces)
    start = 0
    for index, piece in enumerate(pieces):
        if isinstance(piece, Tag) and index not in pairs and piece.kind not in _SINGLE:
            yield from _peel(pieces[start:index])
            yield piece
            start = index + 1
    yield from _peel(pieces[start:])


def _peel(pieces: list[Piece]) -> list[Piece | _Line]:
    """Keeps out of a line the spaces around it, and the tags that can't belong anywhere else."""
    if not has_letters(pieces):
        return list(pieces)
    pairs = partners(pieces)

    def is_empty(index: int) -> bool:
        piece = pieces[index]
        if isinstance(piece, str):
            return piece.isspace()
        if index in pairs:
            return abs(pairs[index] - index) == 1
        return piece.kind is Kind.ORDERED

    first, last = 0, len(pieces) - 1
    while True:
        if is_empty(first):
            first = max(first, pairs.get(first, 0)) + 1
        elif is_empty(last):
            last = min(last, pairs.get(last, last)) - 1
        elif pairs.get(first) == last:
            first, last = first + 1, last - 1
        else:
            break
    before, middle, after = _strip(pieces[first : last + 1])
    return [*pieces[:first], before, _Line(middle), after, *pieces[last + 1 :]]


def _strip(pieces: list[Piece]) -> tuple[str, list[Piece], str]:
    """The white space at the start of some pieces, the rest, and the white space at their end."""
    pieces, before, after = joined(pieces), "", ""
    if isinstance(text := pieces[0], str):
        pieces[0] = stripped = text.lstrip()
        before = text.removesuffix(stripped)
    if isinstance(text := pieces[-1], str):
        pieces[-1] = stripped = text.rstrip()
        after = text.removeprefix(stripped)
    return before, pieces, after


@dataclass
class _StandIn:
    """What one `<g>` or `<x/>` of a line stands for."""

    opening: list[Piece]
    closing: list[Piece]  # empty for `<x/>`
    parent: _StandIn | None


class _Line:
    """Well-nested pieces, and the line of text that stands for them."""

    def __init__(self, pieces: list[Piece]) -> None:
        self._pieces = pieces
        self._stand_ins: dict[str, _StandIn] = {}
        self._opened: list[_StandIn] = []
        self.text = "".join(self._write())

    def _write(self) -> Iterator[str]:
        pairs = partners(self._pieces)
        for index, piece in enumerate(self._pieces):
            if isinstance(piece, str):
                # Text that looks like a stand-in gets one of its own.
                for place, text in enumerate(_STAND_IN.split(piece)):
                    yield self._add([text], []) if place % 2 else _on_one_line(text)
            elif index not in pairs:
                yield self._add([piece], [])
            elif piece.kind is Kind.CLOSE:
                if self._opened[-1].closing[-1] is piece:
                    self._opened.pop()
                    yield "</g>"
            elif pairs.get(index - 1) == pairs[index] + 1:  # One stand-in serves both pairs.
                self._opened[-1].opening.append(piece)
                self._opened[-1].closing.insert(0, self._pieces[pairs[index]])
            else:
                yield self._add([piece], [self._pieces[pairs[index]]])

    def _add(self, opening: list[Piece], closing: list[Piece]) -> str:
        number = len(self._stand_ins) + 1
        text = f'<g id="{number}">' if closing else f'<x id="{number}"/>'
        self._stand_ins[text] = _StandIn(
            opening, closing, self._opened[-1] if self._opened else None
        )
        if closing:
            self._opened.append(self._stand_ins[text])
        return text

    def read(self, translation: str) -> list[Piece]:
        """The pieces of a translation, with each tag of the source once and well nested.

        Unknown and repeated stand-ins are dropped, and missing ones go at the end. A translation
        with no text leaves the source in place.
        """
        parts = _STAND_IN.split(_CONTROLS.sub(" ", translation))
        if translation == self.text or not "".join(parts[::2]).strip():
            return self._pieces
        unused = dict(self._stand_ins)
        pieces: list[Piece] = []
        opened: list[_StandIn] = []

        def close_inside(parent: _StandIn | None) -> None:
            while opened and opened[-1] is not parent:
                pieces.extend(opened.pop().closing)

        for index, part in enumerate(parts):
            if index % 2 == 0:
                pieces.append(part)
            elif part == "</g>":
                pieces += opened.pop().closing if opened else []
            elif stand_in := unused.pop(part, None):
                if stand_in.closing:  # A link inside a link would be no link.
                    close_inside(stand_in.parent)
                    opened.append(stand_in)
                pieces += stand_in.opening
        close_inside(None)
        for stand_in in unused.values():
            pieces += stand_in.opening + stand_in.closing
        in_order = filter(_is_ordered, self._pieces)
        return _strip([next(in_order) if _is_ordered(piece) else piece for piece in pieces])[1]


def _is_ordered(piece: Piece) -> bool:
    return isinstance(piece, Tag) and piece.kind is Kind.ORDERED
