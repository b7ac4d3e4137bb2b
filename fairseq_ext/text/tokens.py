"""Normalised text to tokens, and back exactly.

Tokens are separated by spaces, so two markers record where the text had its own:

    spaced words      Hello ￭, world ￭!       ￭ joins a token to its neighbour
    anything else     我 用 Open ▁ Office       ▁ is a space; all else is joined

Characters that mean something to fairseq, subword-nmt, Moses or to us are written as
XML character references.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import Literal

import regex

from fairseq_ext.text.languages import Language
from fairseq_ext.text.languages.base import CLUSTER, MARKS, word_pattern
from fairseq_ext.text.placeholders import PLACEHOLDER, PLACEHOLDERS

#: "run" is what BPE starts from at character granularity: runs of letters, found with no
#: dictionary, except that each Chinese character stands alone.
Unit = Literal["word", "char", "run"]

SPACE = "▁"
JOINER = "￭"
#: A character of a token with all that must stay attached to it: the least that BPE cuts.
SYMBOL = regex.compile(rf"{JOINER}?(?:&#?\w+;|.)[{MARKS}]*{JOINER}?")

_NAMED = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_RESERVED = regex.compile(rf"[&<>|\[\]@{SPACE}{JOINER}\u202f]|^[{MARKS}]")
_ESCAPED = regex.compile(r"&(?:amp|lt|gt|#[1-9]\d{1,5});")
_UNNAMED = {reference: character for character, reference in _NAMED.items()}

_WORD_OR_OTHER = regex.compile(rf"({word_pattern()})|({CLUSTER})", regex.V1)
_CLUSTER = regex.compile(CLUSTER)
_RUN = regex.compile(word_pattern(except_script=r"\p{Han}") + f"|{CLUSTER}", regex.V1)
_CUT_BEFORE_MARK = regex.compile(rf" (?=[{MARKS}])")
_JOINT = regex.compile(rf" ?{JOINER}(?: ?{JOINER})* ?")
_SPACE_TOKENS = regex.compile(rf"(?: ?{SPACE})+ ?")
_LETTER_OR_PLACEHOLDER = regex.compile(rf"[\w{PLACEHOLDERS}]")
_CACHED_WORDS = 1 << 17
_LONGEST_RUN = 4000  # Only heaps of marks are longer, and a segmenter may be quadratic in those.


class Tokenizer:
    """Cuts one language's normalised text into units."""

    def __init__(self, language: Language, unit: Unit, segmenter: str | None = None) -> None:
        self._language = language
        self._segmenter = segmenter or next(iter(language.segmenters), "")
        self._spaces_are_tokens = unit == "char" or not language.spaced
        self._cut: Callable[[str], list[str]] = (_CLUSTER if unit == "char" else _RUN).findall
        if unit == "word" and language.segmenters:
            own = "".join(rf"\p{{{script}}}" for script in type(language).scripts)
            self._runs = regex.compile(
                rf"({language.segmented_run})|({word_pattern(own)}|{CLUSTER})", regex.V1
            )
            self._cut = self._segment

    def split(self, line: str) -> list[str]:
        if self._spaces_are_tokens:
            return list(map(_escape, self._cut(line)))
        return list(chain.from_iterable(map(_detach_punctuation, line.split(" "))))

    def ranges(self, line: str) -> list[tuple[int, int]]:
        """Locate the tokens of a line, but for its spaces."""
        ends = accumulate(map(len, self._cut(line)), initial=0)
        return [(start, end) for start, end in pairwise(ends) if line[start:end].strip()]

    def join(self, tokens: str) -> str:
        """Undo `split`, given its tokens with spaces between them.

        A token that a model copied from the other language may have that language's marker.
        """
        if self._spaces_are_tokens:
            line = tokens.replace(" ", "").replace(JOINER, "").replace(SPACE, " ")
        else:
            line = _JOINT.sub("", _SPACE_TOKENS.sub(" ", tokens) if SPACE in tokens else tokens)
        return _ESCAPED.sub(_unescape, line)

    def _segment(self, line: str) -> list[str]:
        """Give the segmenter only its own script; it would cut any other into letters."""
        segment = self._language.segmenters[self._segmenter]()
        words: list[str] = []
        for run, other in self._runs.findall(line):
            if other or len(run) > _LONGEST_RUN:
                words.append(other or run)
                continue
            cut = _CUT_BEFORE_MARK.sub("", " ".join(segment(run))).split(" ")
            words += cut if "".join(cut) == run else [run]
        return words


def word_ranges(text: str, language: Language) -> list[tuple[int, int]]:
    """Locate each word and mark of a text."""
    return _word_tokenizer(language).ranges(text)


@lru_cache(16)
def _word_tokenizer(language: Language) -> Tokenizer:
    return Tokenizer(language, "word")


def free_placeholders(tokens: list[str]) -> list[str]:
    """Move the joiners off each placeholder and onto the punctuation before it, as for a word."""
    freed: list[str] = []
    for token in tokens:
        if found := PLACEHOLDER.search(token):
            if token.startswith(JOINER) and not _LETTER_OR_PLACEHOLDER.fullmatch(freed[-1][-1]):
                freed[-1] += JOINER
            token = found[0]
        freed.append(token)
    return freed


@lru_cache(_CACHED_WORDS)
def _escape(token: str) -> str:
    if token == " ":
        return SPACE
    return _RESERVED.sub(lambda found: _NAMED.get(found[0], f"&#{ord(found[0])};"), token)


def _unescape(found: regex.Match[str]) -> str:
    if found[0] in _UNNAMED:
        return _UNNAMED[found[0]]
    character = chr(int(found[0][2:-1]))
    return character if _RESERVED.match(character) else found[0]


@lru_cache(_CACHED_WORDS)
def _detach_punctuation(chunk: str) -> tuple[str, ...]:
    """The joiner goes on the punctuation, so a word is one type wherever it stands."""
    tokens: list[str] = []
    for word, other in _WORD_OR_OTHER.findall(chunk):
        token = _escape(word or other)
        if tokens and word:
            tokens[-1] += JOINER
        elif tokens:
            token = JOINER + token
        tokens.append(token)
    return tuple(tokens)
