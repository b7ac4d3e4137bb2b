"""Takes a raw line apart into text to translate, items to copy, and pairs of tags."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import regex

from fairseq_ext.text.languages import Language
from fairseq_ext.text.layout import layout_ranges
from fairseq_ext.text.numbers import ascii_digits
from fairseq_ext.text.spans import find_spans, is_positional, narrow

#: Stands for one item in a line's text, and in its translation. In raw text it is an item itself.
MARK = "\ufffc"

_LETTER = regex.compile(r"\p{L}")
_PLAIN_NUMBER = regex.compile(r"([0-9]+)(?:st|nd|rd|th)?")
_CONTEXT = 50  # characters on each side of a number
_TAG_NAME = regex.compile(r"[<\[](/?)([\w:.-]+)")
# A glossary's term may cover these, as "Windows 10" does.
_YIELD_TO_TERMS = ("number", "code", "symbol")


@dataclass(frozen=True, eq=False, slots=True)
class Item:
    """A stretch of the source that the model doesn't translate."""

    #: A span's kind, or "term", "name" or "memory".
    kind: str
    raw: str
    #: What the translation has in its place.
    text: str
    #: Whether it must stay in order with others like it.
    ordered: bool = False
    #: Whether it is a whole number that a model may read, and write in its own way.
    is_plain_number: bool = False

    @classmethod
    def joining(cls, parts: Sequence[str | Self]) -> Self:
        """Make one item of several and the text between them. It has the kind of the last."""
        items = [part for part in parts if not isinstance(part, str)]
        raw = "".join(part if isinstance(part, str) else part.raw for part in parts)
        text = "".join(part if isinstance(part, str) else part.text for part in parts)
        is_pair = items[0].kind == items[-1].kind == "tag" and not items[0].raw.endswith("/>")
        ordered = any(item.ordered for item in (items[1:-1] if is_pair else items))
        return cls("code" if items[-1].kind == "tag" else items[-1].kind, raw, text, ordered)


@dataclass
class TagPair:
    """Two tags, around the line's text from `start` to `end`."""

    opening: Item
    closing: Item
    start: int
    end: int
    children: list[TagPair]


class _Found(NamedTuple):
    start: int
    end: int
    item: Item


@dataclass
class Line:
    #: With `MARK` for each item, and without the paired tags.
    text: str
    items: dict[int, Item] = field(default_factory=dict)  # by place in `text`
    pairs: list[TagPair] = field(default_factory=list)  # the outermost
    terms: list[Item] = field(default_factory=list)
    _tag_places: list[int] = field(default_factory=list)
    _raw_starts: list[int] = field(default_factory=list)  # of each character, if they differ

    @classmethod
    def parse(
        cls,
        raw: str,
        source: Language,
        target: Language,
        terms: Iterable[tuple[int, int, str]] = (),
    ) -> Self:
        """Take a raw line apart into text, items and pairs of tags.

        `terms` has the start, the end and the required translation of each glossary term.
        """
        text = narrow(raw)
        found = _without_overlaps(_find_items(raw, text, source, target), raw, terms)
        if not found:
            return cls(text)
        parts: list[str | Item] = []
        done = 0
        for start, end, item in found:
            parts += [text[done:start], item]
            done = end
        line = cls("", terms=[item for *_, item in found if item.kind == "term"])
        line.fill(*_pair_tags([*parts, text[done:]]))
        return line

    @classmethod
    def whole(cls, item: Item) -> Self:
        """Make a line of one item."""
        return cls(MARK, {0: item}, _raw_starts=[0])

    def fill(self, parts: list[str | Item], closings: dict[Item, Item]) -> None:
        """Set the text from raw text and items. `closings` has the partner of each opening tag."""
        texts: list[str] = []
        unclosed: list[TagPair] = []
        raw_place = 0
        for part in parts:
            place = len(self._raw_starts)
            if isinstance(part, str):
                texts.append(part)
                self._raw_starts += range(raw_place, raw_place + len(part))
            elif part in closings:
                pair = TagPair(part, closings[part], place, place, [])
                (unclosed[-1].children if unclosed else self.pairs).append(pair)
                unclosed.append(pair)
                self._tag_places.append(place)
            elif unclosed and part is unclosed[-1].closing:
                unclosed.pop().end = place
                self._tag_places.append(place)
            else:
                texts.append("'" if part.kind == "apostrophe" else MARK)
                self.items |= {} if part.kind == "apostrophe" else {place: part}
                self._raw_starts.append(raw_place)
            raw_place += len(part if isinstance(part, str) else part.raw)
        self.text = "".join(texts)

    def items_in(self, start: int, end: int) -> list[Item]:
        if not self.items:
            return []
        return [self.items[place] for place in range(start, end) if self.text[place] == MARK]

    def has_tags_in(self, start: int, end: int) -> bool:
        """Whether a paired tag stands inside a range, and not just at its edge."""
        return bisect_right(self._tag_places, start) < bisect_left(self._tag_places, end)

    def raw_range(self, start: int, end: int) -> tuple[int, int]:
        """Find a range of `text` in the raw line."""
        if not self._raw_starts:
            return start, end
        last = self.items.get(end - 1)
        return self._raw_starts[start], self._raw_starts[end - 1] + (len(last.raw) if last else 1)


def has_letters(text: str) -> bool:
    return _LETTER.search(text) is not None


def _find_items(raw: str, text: str, source: Language, target: Language) -> list[_Found]:
    def number(start: int, end: int) -> _Found:
        after = text[end : end + _CONTEXT]
        written = source.numerals.convert(text[start:end], target.numerals, after)
        if target.code != source.code:
            written = source.in_common_era(written, text[max(start - _CONTEXT, 0) : start], after)
        plain = _PLAIN_NUMBER.fullmatch(written)
        is_plain = plain is not None and not written.startswith("0")
        return _Found(
            start,
            end,
            Item("number", raw[start:end], plain[1] if plain else written, False, is_plain),
        )

    found = [
        _Found(start, end, Item("break", raw[start:end], _in_figures(raw[start:end], source)))
        for start, end in layout_ranges(raw)
    ]
    for start, end, kind in find_spans(text):
        if kind == "number":
            found.append(number(start, source.numerals.scale_end(text, end)))
        else:
            span = raw[start:end]
            ordered = kind == "tag" or (kind == "placeholder" and is_positional(span))
            found.append(_Found(start, end, Item(kind, span, span, ordered)))
    for start, end, *figures in source.dates(text) if target.date_marks else ():
        parts = (n + mark for n, mark in zip(figures, target.date_marks, strict=True) if n)
        found.append(_Found(start, end, Item("number", raw[start:end], "".join(parts))))
    found += (number(*place) for place in source.numerals.spelt_out(text))
    return found


def _in_figures(layout: str, language: Language) -> str:
    """Write the number of a list mark, such as `๑.` or `三、`, in 0 to 9."""
    for value, start, end in reversed(list(language.numerals.values(layout))):
        if layout[start].isalpha():
            layout = f"{layout[:start]}{value}{layout[end:]}"
    return ascii_digits(layout)


def _without_overlaps(
    found: list[_Found], raw: str, terms: Iterable[tuple[int, int, str]]
) -> list[_Found]:
    """Add the terms, sort, and keep the longer or else the earlier of two that overlap."""
    for start, end, translation in terms:
        crossed = (one for one in found if one.start < end and start < one.end)
        if all(i.kind in _YIELD_TO_TERMS and start <= a and b <= end for a, b, i in crossed):
            found.insert(0, _Found(start, end, Item("term", raw[start:end], translation)))
    kept: list[_Found] = []
    for one in sorted(found, key=lambda one: (one.start, -one.end)):
        if not kept or kept[-1].end <= one.start:
            kept.append(one)
    return kept


def _pair_tags(parts: list[str | Item]) -> tuple[list[str | Item], dict[Item, Item]]:
    """Match each opening tag with its closing one. A pair around no words becomes one item."""
    kept: list[str | Item] = []
    closings: dict[Item, Item] = {}
    unclosed: list[tuple[str, int]] = []  # each tag's name, and its place in `kept`
    open_names: Counter[str] = Counter()
    last_words = -1
    for part in parts:
        kept.append(part)
        if isinstance(part, str) or part.kind != "tag":
            if has_letters(part) if isinstance(part, str) else part.kind == "break":
                last_words = len(kept) - 1
            continue
        name, opens, closes = _role(part.raw)
        if not (closes and open_names[name]):
            unclosed += [(name, len(kept) - 1)] if opens else []
            open_names[name] += opens
            continue
        other = None
        while other != name:  # A tag that was never closed stays on its own.
            other, start = unclosed.pop()
            open_names[other] -= 1
        if last_words > start and isinstance(opening := kept[start], Item):
            closings[opening] = part
        else:
            kept[start:] = [Item.joining(kept[start:])]
    return kept, closings


def _role(tag: str) -> tuple[str, bool, bool]:
    """Name a tag, and say whether it can open a pair and whether it can close one."""
    if named := _TAG_NAME.match(tag):
        return named[2].lower(), not named[1] and not tag.endswith("/>"), bool(named[1])
    if tag.endswith(("[", ")")):
        return "[]", tag.endswith("["), tag.endswith(")")
    return tag, True, True
