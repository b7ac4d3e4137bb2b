"""Words as HTER and the features count them: the same in raw and in tokenised text."""

import regex

from fairseq_ext.text.codec import Rules
from fairseq_ext.text.languages import Language

Words = list[str]

_LOOSE_STOP = regex.compile(r" (?:[,.](?: |$)|[:?!]$)")
_ATTACHED_STOP = regex.compile(r"\p{L}[,;!?](?: |$)")
_INNER_SPACE = regex.compile(r"(?<=[\p{Han}\p{Thai}]) (?=[\p{Han}\p{Thai}])")
_EDGES = regex.compile(r"[\p{L}\p{N}](?:[^ ]*[\p{L}\p{N}\p{M}])?|[^ ]\p{M}*")


class WordSplitter:
    def __init__(self, lang: str) -> None:
        self._rules = Rules(lang, "word")
        self.language = self._rules.language

    def __call__(self, line: str) -> Words:
        """Punctuation at a word's edge is a word, unless a tokeniser has been over the line."""
        line = self._rules.normalize(line)
        if not self.language.spaced:
            return self._rules.words(_INNER_SPACE.sub("", line))
        is_tokenised = _LOOSE_STOP.search(line) and not _ATTACHED_STOP.search(line)
        return line.split(" ") if is_tokenised else _EDGES.findall(line)


def as_line(words: Words, language: Language) -> str:
    """What the GRUs read."""
    return (" " if language.spaced else "").join(words)


def lowered(sentences: list[Words]) -> list[Words]:
    return [[word.lower() for word in words] for words in sentences]
