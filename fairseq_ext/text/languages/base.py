"""What all languages share; also the whole of the rules for one that puts spaces
between its words."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import groupby
from typing import ClassVar, NamedTuple

import regex

from fairseq_ext.text.numbers import Numerals, ascii_digits

Segmenter = Callable[[str], list[str]]

#: Unicode's names for the scripts that a language tag may name.
SCRIPTS = {"Latn": "Latin", "Cyrl": "Cyrillic", "Arab": "Arabic", "Mong": "Mongolian"}

# Characters that belong to the one before them: combining marks, Thai and Lao sara am,
# the Mongolian vowel separator, zero-width joiners and emoji skin tones.
MARKS = r"\p{M}\u0e33\u0eb3\u180e\u200c\u200d\U0001f3fb-\U0001f3ff"
UNSPACED_SCRIPTS = r"\p{Han}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hiragana}\p{Katakana}"
CLUSTER = rf" |.[{MARKS}]*"


def word_pattern(except_script: str = "") -> str:
    """A run of letters and digits, such as `don't`, `3.14` or a Mongolian stem and suffix."""
    letter = rf"[[\p{{L}}\p{{N}}]--[{MARKS}{except_script}]]"
    inner = rf"['’](?={letter})|(?<=\d)[.,](?=\d)"
    return rf"{letter}(?:{letter}+|[{MARKS}\u202f]|{inner})*"


_INVISIBLE = regex.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f"  # controls that are not spaces
    r"\xad\u200b\u2060\ufeff"  # hints for line breaking; byte-order mark
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # direction marks
    r"\ud800-\udfff]"  # halves of surrogate pairs
)
# Before a Mongolian letter U+202F attaches a suffix. Anywhere else it is a thin space.
_SUFFIX_SPACE = regex.compile(
    r"(?<=[^\s\x1c-\x1f])\u202f+(?=[\u180a-\u180f\u200d]*[\u1820-\u18aa])"
)
_LETTER = regex.compile(r"\p{L}")
_LONG_RUN = 1000
_MANY_MARKS = regex.compile(rf"(?<!\p{{M}})\p{{M}}{{{_LONG_RUN},}}")


def _nfc(line: str) -> str:
    """unicodedata puts marks in order in quadratic time, so long runs of them are sorted first."""

    def in_order(run: regex.Match[str]) -> str:
        marks = "".join(unicodedata.normalize("NFD", mark) for mark in run[0])
        groups = groupby(marks, lambda mark: unicodedata.combining(mark) > 0)
        return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)

    if len(line) >= _LONG_RUN:
        line = _MANY_MARKS.sub(in_order, line)
    return unicodedata.normalize("NFC", line)


class Date(NamedTuple):
    """A place in a text, and the day or month that it names."""

    start: int
    end: int
    #: In figures, or empty if it isn't given. `day` may be a range.
    year: str
    month: str
    day: str


class Language:
    """How one language's text is cleaned, recognised and cut into words."""

    spaced: ClassVar[bool] = True
    #: Unicode scripts in which it is written. Empty if we don't know.
    scripts: tuple[str, ...] = ()
    #: Frequent words that tell it from other languages in the same script.
    common_words: ClassVar[frozenset[str]] = frozenset()
    #: Loaders of word segmenters by name, the default first.
    segmenters: ClassVar[dict[str, Callable[[], Segmenter]]] = {}
    #: A regular expression for the runs of text that a segmenter is given.
    segmented_run: ClassVar[str] = ""
    sentence_separator: ClassVar[str] = " "
    comma: ClassVar[str] = ","
    colon: ClassVar[str] = ":"
    full_stop: ClassVar[str] = "."
    #: A regular expression for what ends in a full stop without ending a sentence, beyond the
    #: abbreviations that the sentence splitter knows.
    non_final: ClassVar[str] = "(?!)"
    #: For a letter that is often typed for others, the letters that it may stand for.
    look_alikes: ClassVar[dict[str, str]] = {}
    #: Matches a date that has words in it, with the groups `year`, `month` and `day`.
    date: ClassVar[regex.Pattern[str] | None] = None
    #: The figure for each name of a month that `date` matches.
    month_numbers: ClassVar[dict[str, str]] = {}
    #: What follows the year, the month and the day, if dates are written in that order.
    date_marks: ClassVar[str] = ""
    numerals: ClassVar[Numerals] = Numerals()
    default_granularity: ClassVar[str] = "word+bpe"
    #: The name of one of sacrebleu's tokenisers, or of one of `segmenters`.
    bleu_tokenizer: ClassVar[str] = "13a"

    def __init__(self, code: str, script: str | None = None) -> None:
        """`script` is an ISO 15924 code, one of `SCRIPTS`."""
        self.code = code
        self.script = script
        if script:
            self.scripts = (SCRIPTS[script],)

    @property
    def tag(self) -> str:
        """The BCP 47 tag, with the script if one was named: `th`, or `mn-Cyrl`."""
        return f"{self.code}-{self.script}" if self.script else self.code

    def matches(self, other: Language) -> bool:
        """Whether both may be the same language: `mn` matches `mn-Cyrl`, but `mn-Mong` doesn't."""
        unknown = not self.scripts or not other.scripts
        return self.code == other.code and (unknown or bool({*self.scripts} & {*other.scripts}))

    def normalize(self, line: str) -> str:
        """NFC and the language's repairs, with invisible characters gone and single spaces."""
        line = _nfc(self.repair(_INVISIBLE.sub("", line)))
        parts = _SUFFIX_SPACE.split(line) if "\u202f" in line else [line]
        return "\u202f".join([" ".join(part.split()) for part in parts])

    def repair(self, line: str) -> str:
        """Respell what looks the same on screen but is encoded wrongly."""
        return line

    def unabbreviated(self, sentence: str) -> str:
        """Write out the abbreviations that a model is unlikely to know."""
        return sentence

    def in_common_era(self, number: str, before: str, after: str) -> str:
        """Convert a number if the text around it makes it a year of another calendar."""
        return number

    def dates(self, text: str) -> Iterator[Date]:
        """Find the months that come with a day or a year."""
        for found in self.date.finditer(text) if self.date else ():
            parts = found.group("year", "month", "day")
            year, month, day = (ascii_digits(part or "").lstrip("0") for part in parts)
            if year or day:
                month = self.month_numbers.get(month, month)
                yield Date(*found.span(), year, month, day.replace(" ", ""))

    def unmarked_sentence_ends(self, text: str) -> Iterator[int]:
        """Find where sentences end with no punctuation."""
        yield from ()

    def is_wrong_script(self, line: str) -> bool:
        """Whether `line` has letters, but none from this language's scripts."""
        return not self._own_letter.search(line) and _LETTER.search(line) is not None

    def likeness(self, lines: list[str]) -> float:
        """A score for comparing guesses at the language of `lines`: from 0 to 2."""
        lettered = [line for line in lines if _LETTER.search(line)]
        in_script = sum(not self.is_wrong_script(line) for line in lettered)
        familiar = sum(not self.common_words.isdisjoint(line.lower().split()) for line in lettered)
        return (in_script + familiar) / max(len(lettered), 1)

    @cached_property
    def _own_letter(self) -> regex.Pattern[str]:
        own = "".join(rf"\p{{Script={script}}}" for script in self.scripts)
        return regex.compile(f"[{own}]") if own else _LETTER
