"""Puts a line together again from its translated sentences, its layout, items and tags."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from fairseq_ext.text.languages import Language
from fairseq_ext.text.languages.base import UNSPACED_SCRIPTS
from fairseq_ext.text.sentences import Range
from fairseq_ext.translation.attention import Links
from fairseq_ext.translation.line import MARK, Item, Line
from fairseq_ext.translation.review import Flag
from fairseq_ext.translation.tags import Stretch, place_tags

_LETTER = rf"[\w--[{UNSPACED_SCRIPTS}]]"
# Matches at a `MARK` whose two sides would read as one word or number.
_RUN_TOGETHER = regex.compile(
    rf"[{_LETTER}%)}}]{MARK}[{_LETTER}%${{]|\d(?:[.,]{MARK}|{MARK}[.,])\d|\d{MARK}[-+]\d"
    rf"|\d[万亿]{MARK}\d",
    regex.V1,
)
# An ASCII stop has no space built in, as a full-width one has, so it needs one in any language.
_ENDS_IN_MARK = regex.compile(r"(?![.!?])[\p{P}\s]$")
_QUOTES = regex.compile(r" ?(?:\p{Quotation_Mark} ?)+")
_UNSPACED_KINDS = ("tag", "symbol", "break", "entity")


class Part(NamedTuple):
    """The translation of the line's text from `start` to `end`, with `MARK` for each item."""

    start: int
    end: int
    text: str
    items: Sequence[Item]
    links: Links | None = None
    flags: Sequence[Flag] = ()
    confidence: float = 1.0


def assemble(line: Line, parts: Sequence[Part], target: Language) -> tuple[str, list[Range]]:
    """Return the translation of the line, and where each part stands in it."""
    if len(parts) == 1 and not line.pairs and not parts[0].items and not line.items:
        start, end, text, *_ = parts[0]
        return line.text[:start] + text + line.text[end:], [(start, start + len(text))]

    texts: list[str] = []
    inserts: list[tuple[int, int, str]] = []  # place, characters to replace, text
    stretches: list[Stretch] = []
    own: list[Range] = []
    length = 0
    for part, is_translated in _with_gaps(line, parts, target):
        place = length, length + len(part.text)
        stretches.append(Stretch((part.start, part.end), place, part.links))
        own += [place] if is_translated else []
        written = _spaced(part) if is_translated else [item.text for item in part.items]
        marks = (found.start() for found in regex.finditer(MARK, part.text))
        inserts += ((length + mark, 1, text) for mark, text in zip(marks, written, strict=True))
        texts.append(part.text)
        length = place[1]
    if line.pairs:
        inserts += ((place, 0, tag.text) for place, tag in place_tags(line.pairs, stretches))
    return _apply("".join(texts), sorted(inserts, key=lambda insert: insert[:2]), own)


def _with_gaps(line: Line, parts: Sequence[Part], target: Language) -> Iterator[tuple[Part, bool]]:
    """Yield the parts and the copied text around them. A tag may stand anywhere in the latter."""
    before = Part(0, 0, "", ())
    for part in [*parts, None]:
        start, end = before.end, part.start if part else len(line.text)
        if part and before.text and line.text[start:end] in ("", " "):
            ends_in_mark = _ENDS_IN_MARK.search(
                before.items[-1].text if before.text[-1] == MARK else before.text
            )
            yield Part(start, end, target.sentence_separator if ends_in_mark else " ", ()), False
        else:
            # Chinese has no space between a quotation and the words around it.
            is_tight = part and before.text and not target.sentence_separator
            dropped = " " if is_tight and _QUOTES.fullmatch(line.text, start, end) else ""
            for first, last in pairwise(range(start, end + 1)):
                text = line.text[first].strip(dropped)
                yield Part(first, last, text, line.items_in(first, last)), False
        if part:
            yield (before := part), True


def _spaced(part: Part) -> list[str]:
    """Spell each item, with a space where it would run into its neighbour."""
    between = part.text.split(MARK)
    written: list[str] = []
    before = ""
    for item, left, right in zip(part.items, between, between[1:], strict=False):
        text, before = item.text, (before + left)[-2:]
        if item.kind not in _UNSPACED_KINDS:
            is_percentage = item.kind == "number" and right.startswith("%")
            text = " " * _needs_space(before, text) + text
            text += " " * (_needs_space(text, right) and not is_percentage)
        written.append(text)
        before = text if item.kind not in _UNSPACED_KINDS else ""
    return written


def _needs_space(left: str, right: str) -> bool:
    """Whether two texts would read as one word, or as one number such as 3,5."""
    return _RUN_TOGETHER.search(f"{left[-2:]}{MARK}{right[:2]}") is not None


def _apply(
    text: str, inserts: list[tuple[int, int, str]], ranges: list[Range]
) -> tuple[str, list[Range]]:
    """Make the sorted insertions, and move the ranges with the text."""
    cells = [*text, ""]
    before = [""] * len(cells)
    for place, replaced, new in inserts:
        if replaced:
            cells[place] = new
        else:
            before[place] += new
    starts, ends, length = [], [], 0
    for tags, cell in zip(before, cells, strict=True):
        ends.append(length)
        starts.append(length + len(tags))
        length += len(tags) + len(cell)
    moved = [(min(starts[start], ends[end]), ends[end]) for start, end in ranges]
    return "".join(map(str.__add__, before, cells, strict=True)), moved
