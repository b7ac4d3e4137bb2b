"""Decides which stretches of a line go to the model, one at a time. The rest is copied."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from fairseq_ext.text.languages import Language
from fairseq_ext.text.sentences import Range, sentence_ranges
from fairseq_ext.text.spans import DECORATIONS
from fairseq_ext.text.tokens import word_ranges
from fairseq_ext.translation.line import MARK, Line, has_letters

_MARK = regex.compile(MARK)
_QUOTATION = regex.compile(
    r'"[^"]*+"|“[^“”]*+”|„[^„“]*+“|«[^«»]*+»|「[^「」]*+」|\([^()]*+\)|（[^（）]*+）'
    r"|\[[^\[\]]*+\]"
)
# Matched backwards from the end: a stop, and then nothing but spaces and items.
_AFTER_LAST_STOP = regex.compile(
    rf"(?r)(\p{{Sentence_Terminal}}[\p{{Pe}}\p{{Pf}}\"']*+)[\s{MARK}]++"
)
# Where to cut a sentence that is too long, the best first.
_JOINTS = [
    regex.compile(pattern)
    for pattern in (
        r"[;:；：؛—]\s*+",
        r"[,，、،᠂]\s*+",
        r"(?<=\p{Thai}) ++(?=\p{Thai})(?!ๆ)",
        r"\s++",
    )
]


def find_sentences(line: Line, language: Language) -> Iterator[Range]:
    """Locate each sentence that has words to translate."""
    breaks = [place for place, item in line.items.items() if item.kind == "break"]
    for start, end in pairwise([-1, *breaks, len(line.text)]):
        yield from _sentences(line, language, start + 1, end)


def halves(line: Line, start: int, end: int, language: Language) -> list[Range]:
    """Cut a sentence in two, at the best joint that is not near either end."""
    margin, middle = (end - start) // 5, (start + end) // 2
    for joint in _JOINTS:
        places = [found.end() for found in joint.finditer(line.text, start + margin, end - margin)]
        if places := [place for place in places if place < end]:
            break
    else:
        places = _word_ends(line.text, start, end, language) or [middle]
    cut = min(places, key=lambda place: abs(place - middle))
    return [part for part in (_trim(line, start, cut), _trim(line, cut, end)) if part]


def _word_ends(text: str, start: int, end: int, language: Language) -> list[int]:
    middle = (start + end) // 2
    low, high = max(start, middle - 40), min(end, middle + 40)
    return [low + place for _, place in word_ranges(text[low:high], language) if low + place < end]


def _sentences(line: Line, language: Language, start: int, end: int) -> Iterator[Range]:
    for first, last in sentence_ranges(_for_splitting(line, start, end), language):
        first, last = start + first, start + last
        # A splitter leaves a quotation whole, but a model would drop all but one of its sentences.
        for quoted in _QUOTATION.finditer(line.text, first, last):
            inner = list(_sentences(line, language, quoted.start() + 1, quoted.end() - 1))
            # It would also drop the brackets around a sentence, or a label such as "[Music]".
            if len(inner) > 1 or (quoted.start() == first and _is_label(line.text, quoted)):
                yield from filter(None, [_trim(line, first, quoted.start()), *inner])
                first = quoted.end()
        if rest := _trim(line, first, last):
            yield rest


def _is_label(text: str, quoted: regex.Match[str]) -> bool:
    """Whether it is in brackets, and no sentence goes on from it in lower case."""
    return quoted[0][0] in "([（" and not text[quoted.end() : quoted.end() + 2].islower()


def _for_splitting(line: Line, start: int, end: int) -> str:
    """Write a digit for each item, or a space if it is a decoration."""
    masks = (" " if item.kind in DECORATIONS else "1" for item in line.items_in(start, end))
    return _MARK.sub(lambda _: next(masks), line.text[start:end])


def _trim(line: Line, start: int, end: int) -> Range | None:
    """Leave out the spaces and decorations at both ends, and a speaker's dash.

    Nothing is left if there are no words.
    """
    text, items = line.text, line.items

    def is_padding(place: int) -> bool:
        return text[place].isspace() or (place in items and items[place].kind in DECORATIONS)

    if not has_letters(text[start:end]):
        return None
    while is_padding(start) or text[start] in "-–—":
        start += 1
    if items and (stop := _AFTER_LAST_STOP.match(text, start, end)):
        end = stop.end(1)
    while is_padding(end - 1):
        end -= 1
    return start, end
