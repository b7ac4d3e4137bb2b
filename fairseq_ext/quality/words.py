"""Cuts raw or tokenised text into the words that HTER and the features count."""

from collections.abc import Callable, Sequence

import regex

from fairseq_ext.text.codec import Rules
from fairseq_ext.text.languages import Language

Words = list[str]

_LOOSE_STOP = regex.compile(r" (?:[,.](?: |$)|[:?!]$)")
_ATTACHED_STOP = regex.compile(r"\p{L}[,;!?](?: |$)|[^ .]{2}\.$")
_INNER_SPACE = regex.compile(r"(?<=[\p{Han}\p{Thai}]) (?=[\p{Han}\p{Thai}])")
_WORD_OR_MARK = regex.compile(r"[\p{L}\p{N}](?:[^ ]*[\p{L}\p{N}\p{M}])?|[^ ]\p{M}*")
#: A tokeniser may leave a full stop, hyphen or apostrophe on a word, but none of these.
_UNCUT = regex.compile(r'^[\p{Ps}"“«]|[\p{Pe}"“”»,!?]\.?$')


class WordSplitter:
    """Sets apart the punctuation at the edges of words, and segments Chinese and Thai afresh.

    Text that was tokenised already keeps tokens such as `'s` and `bzw.`, as WMT's labels do.
    """

    def __init__(self, lang: str) -> None:
        self._rules = Rules(lang, "word")
        self.language = self._rules.language

    def __call__(self, line: str) -> Words:
        """Cut a line that stands alone, so that its words don't depend on any other."""
        return self.split_files([line])[0][0]

    def split_files(self, *files: Sequence[str]) -> list[list[Words]]:
        """Cut every line of `files` by one rule. Tokens are kept if each file is tokenised."""
        texts = [list(map(self._rules.normalize, lines)) for lines in files]
        cut: Callable[[str], Words]
        if not self.language.spaced:
            cut = self._segment
        elif all(map(_is_tokenised, texts)):
            cut = _keep_tokens
        else:
            cut = _WORD_OR_MARK.findall
        return [list(map(cut, lines)) for lines in texts]

    def _segment(self, line: str) -> Words:
        return self._rules.words(_INNER_SPACE.sub("", line))


def _is_tokenised(lines: list[str]) -> bool:
    """Whether more lines have their stops standing alone than attached to a word."""
    votes = (-1 if _ATTACHED_STOP.search(one) else bool(_LOOSE_STOP.search(one)) for one in lines)
    return sum(votes) > 0


def _keep_tokens(line: str) -> Words:
    return [
        word
        for token in filter(None, line.split(" "))
        for word in (_WORD_OR_MARK.findall(token) if _UNCUT.search(token) else [token])
    ]


def as_line(words: Words, language: Language) -> str:
    """Join words into the line that the GRUs read."""
    return (" " if language.spaced else "").join(words)


def lowered(sentences: list[Words]) -> list[Words]:
    return [[word.lower() for word in words] for words in sentences]
