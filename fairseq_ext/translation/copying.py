"""Numbers, names and unknown characters pass through a model unread.

Each is replaced in the source by a stand-in, a piece such as `<copy0>`, and put back where the
translation has that piece (after Luong et al., 2015). `copy_examples` teaches a model to carry
the stand-ins over.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import regex

from fairseq_ext.formats.lines import read_lines
from fairseq_ext.text.codec import STAND_INS, STEMS_FILE, Pieces, TextCodec
from fairseq_ext.text.stems import stems
from fairseq_ext.text.subwords import CONTINUES
from fairseq_ext.text.tokens import JOINER

_FAMILIAR = 20  # times in training, after which a model can be trusted with a number
_DIGIT = regex.compile(r"\d")
_ADDRESS = regex.compile(r"\w@\w+\.\w|\w://\w|^www\.\w")
#: What a translation has its own of.
_PUNCTUATION = regex.compile(r"""[\p{Term}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}"'…]*""")
#: Between two hidden words of a language that is not spaced, this is hidden with them.
_LINK = regex.compile(r"[ -/:-@_~]+")


class _Word(NamedTuple):
    pieces: Pieces
    is_hidden: bool


class Copier:
    """For a codec that `copies`."""

    def __init__(self, codec: TextCodec) -> None:
        self._source, self._target = codec.source, codec.target
        self._stems = frozenset(read_lines(codec.folder / STEMS_FILE))
        self._judged = lru_cache(1 << 17)(self._judge)

    def hide(self, pieces: Sequence[str]) -> tuple[Pieces, dict[str, str]]:
        """The pieces with stand-ins, and the text that each of those stands for."""
        words = [word for chunk in _cut(pieces, _is_glued) for word in self._judged(chunk)]
        if not any(word.is_hidden for word in words):
            return tuple(pieces), {}
        shown: list[str] = []
        hidden: dict[str, str] = {}
        for is_hidden, group in groupby(self._with_links(words), attrgetter("is_hidden")):
            run = [piece for word in group for piece in word.pieces]
            if is_hidden and len(hidden) < len(STAND_INS):
                shown.append(STAND_INS[len(hidden)])
                hidden[shown[-1]] = self._text(run)
            else:
                shown += run
        return tuple(shown), hidden

    def restore(self, pieces: Sequence[str], hidden: dict[str, str]) -> list[str]:
        """Each hidden text stands once: where its stand-in first does, or else at the end."""
        waiting = dict(hidden)
        restored: list[str] = []
        for are_stand_ins, run in groupby([*pieces, *hidden], hidden.__contains__):
            if are_stand_ins:
                restored += self._target.encode(" ".join(waiting.pop(piece, "") for piece in run))
            else:
                restored += run
        return restored

    def _judge(self, chunk: Pieces) -> list[_Word]:
        """`chunk` has no space in it. An address, or a number with an unknown sign, is one word."""
        words = list(_cut(chunk, _is_one_word))
        inner = [n for n, word in enumerate(words) if not _PUNCTUATION.fullmatch(self._text(word))]
        core = range(inner[0], inner[-1] + 1) if inner else range(0)
        pieces = [piece for number in core for piece in words[number]]
        text = self._text(pieces)
        whole = _ADDRESS.search(text) or (_DIGIT.search(text) and not self._rarest(pieces))
        return [
            _Word(word, n in core if whole else n in inner and self._is_unfamiliar(word))
            for n, word in enumerate(words)
        ]

    def _is_unfamiliar(self, word: Pieces) -> bool:
        text, rarest = self._text(word), self._rarest(word)
        if _DIGIT.search(text):
            return len(word) > 1 or rarest < _FAMILIAR
        if not rarest or len(word) == 1:
            return not rarest
        is_name = text[0].isupper() and not stems([text]) <= self._stems
        return is_name or self._source.language.is_wrong_script(text)

    def _with_links(self, words: list[_Word]) -> Iterator[_Word]:
        runs = [list(run) for _, run in groupby(words, attrgetter("is_hidden"))]
        for number, run in enumerate(runs):
            pieces = tuple(piece for word in run for piece in word.pieces)
            is_between = 0 < number < len(runs) - 1 and not self._source.language.spaced
            is_link = is_between and _LINK.fullmatch(self._text(pieces) or " ")
            yield _Word(pieces, run[0].is_hidden or bool(is_link))

    def _text(self, pieces: Sequence[str]) -> str:
        return self._source.decode(" ".join(pieces))

    def _rarest(self, pieces: Sequence[str]) -> int:
        return min(self._source.vocabulary.get(piece, 0) for piece in pieces)


def _is_one_word(piece: str, following: str) -> bool:
    return piece.endswith(CONTINUES)


def _is_glued(piece: str, following: str) -> bool:
    return piece.endswith((CONTINUES, JOINER)) or following.startswith(JOINER)


def _cut(pieces: Sequence[str], together: Callable[[str, str], bool]) -> Iterator[Pieces]:
    start = 0
    for end, piece in enumerate(pieces, 1):
        if end == len(pieces) or not together(piece, pieces[end]):
            yield tuple(pieces[start:end])
            start = end
