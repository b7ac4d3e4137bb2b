"""Reads the value of a number as one language writes it, and writes it as another does."""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

import regex

_OTHER_DIGIT = regex.compile(r"[^\D0-9]")
_SIGNS = str.maketrans("٫٬٪％－", ".,%%-")
_FIGURE = regex.compile(r"[0-9]++(?:[.,][0-9]++)*+")
_ANY_FIGURE = r"\d++(?:[.,٫٬]\d++)*+"
# Only these could be misread under other marks. A version such as 3.11 must stay as it is.
_AMBIGUOUS = regex.compile(r"[0-9],[0-9]|\.[0-9]{3}\b")
_POWER_OF_TEN = regex.compile("10+")
_LONGEST_FIGURE = 25


def ascii_digits(text: str) -> str:
    """Respell Thai, Mongolian, Arabic and full-width digits as 0 to 9."""
    # `regex` may know digits from a newer Unicode than Python's, and those stay as they are.
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], digit[0])), text)
    return text.translate(_SIGNS)


def number_words(table: str) -> dict[str, Decimal]:
    """Read a table such as `"0.5 half_a, 1 one, 2 two both"`."""
    rows = (row.split() for row in table.split(","))
    return {
        word.replace("_", " "): Decimal(float(value)) for value, *words in rows for word in words
    }


@dataclass(frozen=True, eq=False)
class Numerals:
    """How a language writes numbers."""

    words: Mapping[str, Decimal] = field(default_factory=dict)
    #: The Unicode script of the `words`. Empty if there are none.
    script: str = ""
    #: Words for large powers of ten that follow a figure in writing, the largest first.
    written_scales: tuple[str, ...] = ()
    #: Words that may or may not be scales, such as the "m" of million and of metre.
    doubtful_scales: tuple[str, ...] = ()
    #: Words such as "and" or "point", which make a number that we don't try to read.
    links: tuple[str, ...] = ()
    #: The words between the two ends of a range.
    range_links: tuple[str, ...] = ()
    #: Words for "more than" that stand between a figure and its scale word, as in 3000多万.
    over: tuple[str, ...] = ()
    #: Whether a last digit counts in the next smaller scale, so that 3万5 is 35,000.
    omits_last_scale: bool = False
    #: A regular expression for words that only begin like a number word.
    false_friends: str = r"(?!)"
    #: What stands between number words.
    space: str = " "
    #: Whether a number word may carry a suffix.
    suffixes: bool = False
    #: The first is the one to write. Empty if we don't know the language's marks.
    decimal_marks: str = ""
    group_mark: str = ""

    def value(self, text: str) -> Decimal | None:
        """Read a number in figures, words or both, such as `1,250`, `二十七` or `2.5 million`."""
        parts = self._part.findall(ascii_digits(text).lower())
        if len(parts) > 1 and not self.space and all(self.words.get(p, 10) < 10 for p in parts):
            return Decimal("".join(str(self.words[part]) for part in parts))  # as in a year
        terms: list[Decimal] = []
        for before, part in pairwise(["", *parts]):
            value = self.words[part] if part in self.words else self._figure(part)
            if value is None:
                return None
            if part in self.words and _POWER_OF_TEN.fullmatch(str(value)):
                # It multiplies a figure, or the smaller terms before it: (2·100 + 50) · 1000.
                factor = terms.pop() if terms and self.words.get(before, 0) <= value else Decimal(0)
                while terms and terms[-1] <= value:
                    factor += terms.pop()
                value *= factor or 1
            terms.append(value)
        if self.omits_last_scale and len(terms) > 1 and terms[-1] < 10:
            terms[-1] *= max(self.words.get(parts[-2], Decimal(0)) / 10, Decimal(1))
        return sum(terms, Decimal(0)) if terms else None

    def values(self, text: str) -> Iterator[tuple[Decimal, int, int]]:
        """Yield each number that can be read in a text, with its start and end."""
        end = 0
        while found := self._number.search(text, end):
            end = self.scale_end(text, found.end())
            if (value := self.value(text[found.start() : end])) is not None:
                yield value, found.start(), end

    def scale_end(self, text: str, position: int) -> int:
        """Find the end of a number whose first figure ends at `position`.

        It takes in scale words, as in `3 million`, and smaller terms after them, as in `3万5千`.
        """
        found = self._scales.match(text, position)
        while found:
            position, scale = found.end(), found["scale"] or ""
            found = self._term.match(text, position)
            if found and not self._continues(scale, found):
                break
        return position

    def has_scale(self, text: str) -> bool:
        return self._any_scale.search(text) is not None

    def may_have_scale(self, text: str) -> bool:
        """Whether a text has a word that may be a scale, or has a script that we can't read."""
        is_readable = self.script and regex.search(rf"\p{{{self.script}}}", text)
        return not is_readable or bool(self._doubtful_scale.search(text)) or self.has_scale(text)

    def spelt_out(self, text: str) -> Iterator[tuple[int, int]]:
        """Find large round numbers in words, such as `three million`."""
        if not self.has_scale(text):
            return
        for found in self._spelt.finditer(text):
            if self._is_round(found[0]):
                yield found.span()
            elif (low := self._number.match(text, found.start())) and (
                (high := self._high_end.match(text, low.end()))
                and self._is_round(high["number"])
                and high.end() == found.end()
                and self._shared_scale(self.value(low[0]), text, low.end()) > 1
            ):
                yield from (low.span(), high.span("number"))

    def write(self, value: Decimal) -> str:
        """Write a value in figures, with a scale word if it is large and round."""
        for word in self.written_scales:
            if value >= self.words[word.lower()] and value * 100 % self.words[word.lower()] == 0:
                return f"{self._plain(value / self.words[word.lower()])}{self.space}{word}"
        return self._plain(value)

    def convert(self, text: str, target: Numerals, after: str = "") -> str:
        """Rewrite a number, date or amount for the target language, keeping its value.

        `after` is the text that follows. It may hold the scale, as in `3 to 5 million`.
        """
        text = ascii_digits(text)
        if self.has_scale(text + after):
            text = self._over.sub(r"\g<scale>+", text)
            context, written = text + ascii_digits(after), text
            for value, start, end in reversed(list(self.values(text))):
                scale = self._shared_scale(value, context, end)
                if scale > 1 or self.has_scale(text[start:end]):
                    written = written[:start] + target.write(value * scale) + written[end:]
            if written != text:
                return written
        if not target.decimal_marks or ":" in text or not _AMBIGUOUS.search(text):
            return text
        return _FIGURE.sub(lambda found: self._remark(found[0], target), text)

    def _continues(self, scale: str, term: regex.Match[str]) -> bool:
        """Whether a term belongs to the number before it, which ends in `scale`."""
        if not term[0].startswith(" "):
            return term["scale"] != scale
        unit = self.value(scale) or Decimal(0)
        # A small bare figure is another number: "2 million 300 years ago".
        least = 0 if term["scale"] else unit / 10
        return least <= (self.value(term[0]) or unit) < unit

    def _is_round(self, words: str) -> bool:
        values = [self.words.get(part, -1) for part in self._part.findall(words.lower())]
        is_vague = len(values) > 2 and all(1 <= value < 10 for value in values[:2])  # 两三百
        return min(values, default=-1) >= 0 and values[0] < 100 <= values[-1] and not is_vague

    def _shared_scale(self, low: Decimal | None, text: str, end: int) -> Decimal:
        """The scale that the low end of a range takes from the high end, or else 1."""
        high = self._high_end.match(text, end)
        if low and high and low < (self.value(high["count"]) or 0):
            return self.value(high["scale"]) or Decimal(1)
        return Decimal(1)

    def _remark(self, figure: str, target: Numerals) -> str:
        """Exchange the decimal and group marks for the target's."""
        if not self.decimal_marks or not (found := self._marked.fullmatch(figure)):
            return figure
        whole = found["whole"].replace(self.group_mark, target.group_mark)
        return whole + (target.decimal_marks[0] + found["fraction"] if found["fraction"] else "")

    def _plain(self, value: Decimal) -> str:
        return f"{value.normalize():f}".replace(".", self.decimal_marks[:1] or ".")

    def _figure(self, text: str) -> Decimal | None:
        if len(text) > _LONGEST_FIGURE or not (found := self._marked.fullmatch(text)):
            return None
        return Decimal(f"{regex.sub('[.,]', '', found['whole'])}.{found['fraction'] or 0}")

    @cached_property
    def _marked(self) -> regex.Pattern[str]:
        group, decimal = regex.escape(self.group_mark or ","), self.decimal_marks or "."
        whole = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[0-9]+"
        return regex.compile(rf"(?P<whole>{whole})(?:[{decimal}](?P<fraction>[0-9]+))?")

    def _any_of(self, words: list[str]) -> str:
        choices = "|".join(sorted(words, key=len, reverse=True)) or "(?!)"
        start = r"(?<!\p{L})" if self.space else ""
        end = r"(?!\p{L})" if self.space and not self.suffixes else r"(?!\p{M})"
        return rf"(?i:{start}(?!{self.false_friends})(?:{choices}){end})"

    @cached_property
    def _word(self) -> str:
        return self._any_of(list(self.words))

    @cached_property
    def _scale(self) -> str:
        return self._any_of([word for word, value in self.words.items() if value >= 100])

    @cached_property
    def _doubtful_scale(self) -> regex.Pattern[str]:
        # After a word, as in "I'm", it is no figure's scale.
        return regex.compile(rf"(?<!\p{{L}}[ '’]){self._any_of(list(self.doubtful_scales))}")

    @cached_property
    def _any_scale(self) -> regex.Pattern[str]:
        return regex.compile(self._scale)

    @cached_property
    def _scales(self) -> regex.Pattern[str]:
        before = "[ -]?" if self.space else rf" ?{self._any_of(list(self.over))}?"
        return regex.compile(rf"{before}(?P<scale>{self._scale}(?: ?{self._scale}){{0,2}})")

    @cached_property
    def _over(self) -> regex.Pattern[str]:
        return regex.compile(self._any_of(list(self.over)) + self._scales.pattern)

    @cached_property
    def _term(self) -> regex.Pattern[str]:
        return regex.compile(rf" ?\d{{1,4}}+(?:{self._scales.pattern}|(?![.,:/~–-]\d|[%A-Za-z-]))")

    @cached_property
    def _high_end(self) -> regex.Pattern[str]:
        link = rf" ?(?:[–~～-]|{self._any_of(list(self.range_links))}) ?\p{{Sc}}?"
        count = rf"(?P<count>{_ANY_FIGURE}|{self._word}(?:[ -]?{self._word}){{0,2}}?)"
        return regex.compile(rf"{link}(?P<number>{count}{self._scales.pattern})")

    @cached_property
    def _part(self) -> regex.Pattern[str]:
        return regex.compile(f"{_FIGURE.pattern}|{self._any_of([*self.words, *self.links])}")

    @cached_property
    def _spelt(self) -> regex.Pattern[str]:
        between, link = "[ -]" if self.space else "", self._any_of(list(self.links))
        further = rf"(?:{between}{link}){{0,3}}{between}{self._word}"
        return regex.compile(rf"(?<![0-9] ?){self._word}(?:{further}){{0,20}}")

    @cached_property
    def _number(self) -> regex.Pattern[str]:
        words = rf"{self._word}(?:{'[ -]' if self.space else ''}{self._word}){{0,20}}"
        return regex.compile(f"{_ANY_FIGURE}|{words}")
