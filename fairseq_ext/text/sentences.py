"""Finds the sentences of a line: sentencex's rules for the language, corrected by our own."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import regex
import sentencex

from fairseq_ext.text.languages import Language
from fairseq_ext.text.spans import DECORATIONS, OPENERS, find_spans

Range = tuple[int, int]  # from a start to an end, in characters

_WORD = regex.compile(r"[\p{L}\p{N}]")
_INNER_STOP = regex.compile(r"[\p{Sentence_Terminal}…᠃][^\p{L}\p{N}]*+[\p{L}\p{N}]")
# A stop with no space after it. An address or a file name has been masked by now.
_UNSPACED_STOP = regex.compile(
    rf"(?<=\b\p{{Ll}}{{2,30}})[.?!](?=(?:\p{{Lu}}\p{{Ll}}++|I|{OPENERS})\b(?![.(]\S))"
)
# Past this many characters sentencex slows down, so it is given a long line in blocks.
_BLOCK = 5000


def has_words(text: str) -> bool:
    return _WORD.search(text) is not None


def split_sentences(line: str, language: Language) -> list[str]:
    """Cut a raw line into its sentences, never inside an address or another protected span."""
    masked = list(line)
    for start, end, kind in find_spans(line):
        masked[start:end] = ("*" if kind in DECORATIONS else "1") * (end - start)
    return [line[start:end] for start, end in sentence_ranges("".join(masked), language)]


def sentence_ranges(text: str, language: Language) -> list[Range]:
    """Locate each sentence, without the spaces around it. `text` has no protected spans."""
    cuts = list(language.unmarked_sentence_ends(text))
    if _INNER_STOP.search(text):
        non_final = _non_final(language.non_final)
        cuts += (cut for cut in _cuts(text, language) if not non_final.match(text, cut))
        cuts += (stop.end() for stop in _UNSPACED_STOP.finditer(text))
    ranges: list[Range] = []
    for start, end in pairwise([0, *sorted(cuts), len(text)]):
        part = text[start:end]
        start, end = end - len(part.lstrip()), start + len(part.rstrip())
        if ranges and not (has_words(part) and has_words(text[slice(*ranges[-1])])):
            ranges[-1] = ranges[-1][0], end if start < end else ranges[-1][1]
        elif start < end:
            ranges.append((start, end))
    return ranges


def _cuts(text: str, language: Language) -> Iterator[int]:
    start = 0
    while start < len(text):
        found = sentencex.get_sentence_boundaries(language.code, text[start : start + _BLOCK])
        cuts = [start + sentence["end_index"] for sentence in found[:-1]]
        yield from cuts
        start = cuts[-1] if cuts and start + _BLOCK < len(text) else start + _BLOCK


@cache
def _non_final(pattern: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?<=(?:{pattern})\s*)")
