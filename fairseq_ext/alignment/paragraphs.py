"""Finds the paragraphs of a text file, whether each is one line or was wrapped to a width."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from fairseq_ext.alignment.units import POSSIBLE_SPACE
from fairseq_ext.formats.documents.wrapping import columns, ends_sentence, words
from fairseq_ext.text.languages import Language

Ruler = Callable[[str], int]

_WIDTHS = range(20, 161)  # that text is wrapped to
_FULL = 0.8  # of the width, since letters in print differ in width
#: Of the lines of a file with a sentence on each, about a tenth are nearly as long as the longest.
_LEAST_FULL_SHARE = 0.3
_LONGEST_THAI_WORD = 12
_ITEM = regex.compile(r"\s*(?:[-*+•]|\(?\d{1,2}[.)])\s")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uff60]")
_THAI = regex.compile(r"\p{Thai}{2}")
_HYPHENATED = regex.compile(r"(?r)(\p{L}+)-")
_WORD = regex.compile(r"\p{L}+")


class _Line(NamedTuple):
    raw: str
    text: str  # normalised


class _Wrapping(NamedTuple):
    #: Of all lines, those that fill the width and don't end a sentence.
    share: float
    width: int
    ruler: Ruler

    @classmethod
    def measure(cls, lines: list[str], ruler: Ruler) -> _Wrapping:
        sizes = list(map(ruler, lines))
        width = sorted(sizes)[int(0.98 * len(sizes))] if sizes else 0
        cut = sum(
            size > _FULL * width and not ends_sentence(line)
            for line, size in zip(lines[:-1], sizes, strict=False)
        )
        return cls(cut / len(lines) if cut and width in _WIDTHS else 0, width, ruler)

    def room(self, line: _Line) -> int:
        return self.width - self.ruler(line.raw.rstrip())

    def runs_on(self, above: _Line, line: _Line) -> bool:
        """Whether a line begins where it does only because its first word didn't fit above."""
        is_unfinished = not ends_sentence(above.text)
        is_indented = _indent(line.raw) > _indent(above.raw)
        if not above.text or _ITEM.match(line.raw) or (is_indented and not is_unfinished):
            return False
        # Some programs wrap only at spaces, and so leave lines of Chinese half empty.
        is_ragged = is_unfinished and self.room(above) < 0.7 * self.width
        first_word = (line.text.split() if is_ragged else words(line.text))[0]
        return self.room(above) - self.ruler(first_word) < (1 - _FULL) * self.width

    def gap(self, above: _Line, line: _Line) -> str:
        """What the line end stands for. Thai may be wrapped between any two words."""
        edges = above.text[-1] + line.text[0]
        is_tight = self.room(above) < _LONGEST_THAI_WORD and not above.raw[-1].isspace()
        if is_tight and _THAI.match(edges):
            return POSSIBLE_SPACE
        return "" if _UNSPACED.search(edges) else " "


def find_paragraphs(raw_lines: Sequence[str], language: Language) -> list[str]:
    """Normalised paragraphs. In a file that isn't wrapped, they are its lines."""
    lines = [_Line(raw, language.normalize(raw)) for raw in raw_lines]
    filled = [line.raw.rstrip() for line in lines if line.text]
    # Programs wrap by characters or by columns, which differ in Chinese and Thai.
    guesses = (_Wrapping.measure(filled, ruler) for ruler in (len, columns))
    wrapping = max(guesses, key=lambda guess: guess.share)
    if wrapping.share < _LEAST_FULL_SHARE:
        return [line.text for line in lines if line.text]

    vocabulary = {word for line in lines for word in _WORD.findall(line.text.lower())}
    paragraphs: list[list[str]] = []
    for above, line in pairwise([_Line("", ""), *lines]):
        if not line.text:
            continue
        if not wrapping.runs_on(above, line):
            paragraphs.append([line.text])
        elif (head := _HYPHENATED.match(above.text)) and (tail := _WORD.match(line.text)):
            is_one_word = (head[1] + tail[0]).lower() in vocabulary
            paragraphs[-1][-1:] = above.text.removesuffix("-" * is_one_word), line.text
        else:
            paragraphs[-1] += wrapping.gap(above, line), line.text
    return list(map("".join, paragraphs))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
