"""Finds the paragraphs of a text file, whether each is one line or was wrapped to a width."""

from collections.abc import Callable, Sequence
from itertools import pairwise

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


def find_paragraphs(lines: Sequence[str], language: Language) -> list[str]:
    """Normalised paragraphs. In a file that isn't wrapped, they are its lines."""
    texts = list(map(language.normalize, lines))
    filled = [line.rstrip() for line, text in zip(lines, texts, strict=True) if text]
    # Programs wrap by characters or by columns, which differ in Chinese and Thai.
    share, width, ruler = max(
        (_wrapping(filled, ruler) for ruler in (len, columns)), key=lambda x: x[0]
    )
    if share < _LEAST_FULL_SHARE:
        return list(filter(None, texts))

    vocabulary = {word for text in texts for word in _WORD.findall(text.lower())}
    paragraphs: list[list[str]] = []
    for (above, line), (before, text) in zip(
        pairwise(["", *lines]), pairwise(["", *texts]), strict=True
    ):
        if not text:
            continue
        room = width - ruler(above.rstrip())
        # Some programs wrap only at spaces, and so leave lines of Chinese half empty.
        is_ragged = room < 0.7 * width and not ends_sentence(before)
        is_full = (
            room - ruler((text.split() if is_ragged else words(text))[0]) < (1 - _FULL) * width
        )
        if (
            not before
            or not is_full
            or _ITEM.match(line)
            or (_indent(line) > _indent(above) and ends_sentence(before))
        ):
            paragraphs.append([text])
        elif (head := _HYPHENATED.match(before)) and (tail := _WORD.match(text)):
            is_one_word = (head[1] + tail[0]).lower() in vocabulary
            paragraphs[-1][-1:] = before.removesuffix("-" * is_one_word), text
        elif (
            _THAI.match(before[-1] + text[0])
            and above == above.rstrip()
            and room < _LONGEST_THAI_WORD
        ):
            paragraphs[-1] += POSSIBLE_SPACE, text  # Thai is wrapped between any two words.
        else:
            paragraphs[-1] += "" if _UNSPACED.search(before[-1] + text[0]) else " ", text
    return list(map("".join, paragraphs))


def _wrapping(lines: list[str], ruler: Ruler) -> tuple[float, int, Ruler]:
    """The share of lines that fill the width and don't end a sentence, and that width."""
    sizes = list(map(ruler, lines))
    width = sorted(sizes)[int(0.98 * len(sizes))] if sizes else 0
    cut = sum(
        size > _FULL * width and not ends_sentence(line)
        for line, size in zip(lines[:-1], sizes, strict=False)
    )
    return cut / len(lines) if cut and width in _WIDTHS else 0, width, ruler


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
