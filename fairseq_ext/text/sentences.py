"""Cuts a line into parts like those that a model has learnt from."""

import regex

from fairseq_ext.text.codec import Lengths, SideCodec
from fairseq_ext.text.subwords import CONTINUES

_NEVER_CUT = 100  # pieces
_OFTEN = 0.1  # A model that saw so many lines of several sentences has learnt to finish them.
_CLOSING = r"""["'\p{Close_Punctuation}\p{Final_Punctuation}]"""
_ABBREVIATION = r"\b(?:Mrs?|Ms|Dr|Prof|St|Mt|vs|\d{1,2}|\p{L}+\.\p{L}|(?!I)\p{Lu})\."
_SENTENCE_BREAK = regex.compile(
    rf"""(?<=[.!?…؟۔᠃]{_CLOSING}{{0,3}}) (?<!{_ABBREVIATION}) (?=\s+[^\s\p{{Lowercase}}\d])
       | (?<=[。！？][!?]?{_CLOSING}{{0,3}}) (?<![》〉]) (?![。！？!?…]|{_CLOSING})""",
    regex.VERBOSE,
)
# Thai has a space at the end of a sentence, but also after a clause or an item in a list.
_THAI_BREAK = regex.compile(r"(?<=\p{Thai}) (?=\p{Thai})(?!ๆ)")
_WORD = regex.compile(r"[\p{L}\p{N}]")


def has_words(text: str) -> bool:
    return _WORD.search(text) is not None


def split_sentences(line: str) -> list[str]:
    """Not after a title, an initial or an ordinal number. Marks and emoji stay with a sentence."""
    sentences: list[list[str]] = [[]]
    begun = False
    for part in _SENTENCE_BREAK.split(line):
        if has_words(part):
            sentences += [[]] if begun else []
            begun = True
        sentences[-1].append(part)
    return ["".join(parts).strip() for parts in sentences]


def split_to_fit(line: str, codec: SideCodec, lengths: Lengths) -> list[list[str]]:
    """A normalised line's pieces, in a part for each sentence, unless the model has seen many
    such lines. Only a sentence far too long is cut, between words."""
    pieces = codec.encode(line)
    fits = len(pieces) <= lengths.longest_source
    sentences = split_sentences(line)
    if fits and (len(sentences) == 1 or lengths.several_sentences >= _OFTEN):
        return [pieces] if pieces else []
    if not fits:
        sentences = [part for sentence in sentences for part in _THAI_BREAK.split(sentence)]

    limit = max(lengths.longest_source, _NEVER_CUT)
    parts = []
    for pieces in map(codec.encode, sentences):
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
