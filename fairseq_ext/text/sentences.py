"""Cuts a line that is too long for a model into parts that aren't."""

import regex

from fairseq_ext.text.codec import SideCodec
from fairseq_ext.text.subwords import CONTINUES

_NEVER_CUT = 100  # pieces
_SENTENCE_BREAK = regex.compile(
    r"""(?<=[.!?…؟۔᠃]["'”’»)]?) \s+ (?!\p{Lowercase})
      | (?<=[。！？][”’」』）]?) (?![。！？”’」』）])
      | (?<=\p{Thai}) \s+ (?=\p{Thai})(?!ๆ)""",
    regex.VERBOSE,
)


def split_to_fit(line: str, codec: SideCodec, longest_seen: int) -> list[list[str]]:
    """The line's pieces: whole if the model has seen lines as long, else a part for each
    sentence. Only a sentence far too long is cut, between words."""
    pieces = codec.encode(line)
    if len(pieces) <= longest_seen:
        return [pieces] if pieces else []
    limit = max(longest_seen, _NEVER_CUT)
    parts = []
    for sentence in _SENTENCE_BREAK.split(codec.language.normalize(line)):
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
