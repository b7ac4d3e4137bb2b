"""Cuts a line into parts like those that a model has learnt from."""

import regex

from fairseq_ext.text.codec import Lengths, SideCodec
from fairseq_ext.text.subwords import CONTINUES

_NEVER_CUT = 100  # pieces
_OFTEN = 0.1  # A model that saw so many lines of several sentences has learnt to finish them.
_SENTENCE_BREAK = regex.compile(
    r"""(?<=[.!?…؟۔᠃]["'”’»)]?)
        (?<!(?:\b(?:Mrs?|Ms|Dr|Prof|St|Mt|No|vs|\d{1,2}|\p{L}+\.\p{L}|(?!I)\p{Lu}))\.)
        \s+ (?!\p{Lowercase})
      | (?<=[。！？][”’」』）]?) (?![。！？”’」』）]|$)
      | (?<=\p{Thai}) \s+ (?=\p{Thai})(?!ๆ)""",
    regex.VERBOSE,
)


def split_sentences(line: str) -> list[str]:
    """Not after a title, an initial or an ordinal number."""
    return _SENTENCE_BREAK.split(line)


def split_to_fit(line: str, codec: SideCodec, lengths: Lengths) -> list[list[str]]:
    """The line's pieces, in a part for each sentence, unless the model has seen many such lines.
    Only a sentence far too long is cut, between words."""
    if lengths.several_sentences >= _OFTEN:
        pieces = codec.encode(line)
        if len(pieces) <= lengths.longest_source:
            return [pieces] if pieces else []
    limit = max(lengths.longest_source, _NEVER_CUT)
    parts = []
    for sentence in split_sentences(codec.language.normalize(line)):
        pieces = codec.encode(sentence)
        start = 0
        while start < len(pieces):
            end = start + limit
            if end < len(pieces):
                word_ends = (
                    n for n in range(end, start, -1) if not pieces[n - 1].endswith(CONTINUES)
                )
                end = next(word_ends, end)
            parts.append(pieces[start:end])
            start = end
    return parts
