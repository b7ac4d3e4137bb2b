"""Numbers, names and unknown characters pass through a model unread.

Each is replaced in the source by a stand-in, a piece such as `<copy0>`, and put back where the
translation has that piece (after Luong et al., 2015). `copy_examples` teaches a model to carry
the stand-ins over.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

import regex

from fairseq_ext.text.codec import STAND_INS, STEMS_FILE, Pieces, TextCodec
from fairseq_ext.text.files import read_lines
from fairseq_ext.text.subwords import CONTINUES

_STEM_LETTERS = 5
_FAMILIAR = 20  # times in training, after which a model can be trusted with a number
_NUMBER = regex.compile(r"\d[\d.,]*")
_CODE = regex.compile(r"\p{L}+\d.*")  # such as A380
_PUNCTUATION = regex.compile(r"\p{P}*")


def stems(words: Iterable[str]) -> set[str]:
    """How words begin. One that begins like none in the corpus is new, not just inflected."""
    return {word.lower()[:_STEM_LETTERS] for word in words if word.lower() != word.upper()}


class Copier:
    """For a codec that `copies`."""

    def __init__(self, codec: TextCodec) -> None:
        self._source, self._target = codec.source, codec.target
        self._stems = frozenset(read_lines(codec.folder / STEMS_FILE))
        self._is_hidden = lru_cache(1 << 17)(self._is_unfamiliar)

    def hide(self, pieces: Sequence[str]) -> tuple[Pieces, dict[str, str]]:
        """The pieces with stand-ins, and the text that each of those stands for."""
        shown: list[str] = []
        hidden: dict[str, str] = {}
        for is_hidden, words in groupby(_words(pieces), self._is_hidden):
            run = [piece for word in words for piece in word]
            if is_hidden and len(hidden) < len(STAND_INS):
                shown.append(STAND_INS[len(hidden)])
                hidden[shown[-1]] = self._source.decode(" ".join(run))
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

    def _is_unfamiliar(self, pieces: Pieces) -> bool:
        word = self._source.decode(" ".join(pieces))
        rarest = min(self._source.vocabulary.get(piece, 0) for piece in pieces)
        if not rarest:
            return not _PUNCTUATION.fullmatch(word)
        if _NUMBER.fullmatch(word):
            return len(pieces) > 1 or rarest < _FAMILIAR
        if len(pieces) == 1:
            return False
        if _CODE.fullmatch(word) or self._source.language.is_wrong_script(word):
            return True
        return word[0].isupper() and not stems([word]) <= self._stems


def _words(pieces: Sequence[str]) -> Iterator[Pieces]:
    start = 0
    for end, piece in enumerate(pieces, 1):
        if not piece.endswith(CONTINUES) or end == len(pieces):
            yield tuple(pieces[start:end])
            start = end
