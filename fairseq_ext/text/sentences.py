"""Cuts a line that is too long for a model into parts that aren't."""

import regex

from fairseq_ext.text.codec import SideCodec
from fairseq_ext.text.subwords import CONTINUES

_SENTENCE_BREAK = regex.compile(
    r"""(?<=[.!?…؟۔᠃]["'”’»)]?) \s+ (?!\p{Lowercase})
      | (?<=[。！？][”’」』）]?) (?![。！？”’」』）])
      | (?<=\p{Thai}) \s+ (?=\p{Thai})(?!ๆ)""",
    regex.VERBOSE,
)


def split_to_fit(line: str, codec: SideCodec, limit: int) -> list[list[str]]:
    """The line's pieces, in parts of at most `limit`: whole if it fits, else a part for each
    sentence, and a sentence that is still too long cut between words."""
    pieces = codec.encode(line)
    if len(pieces) <= limit:
        return [pieces] if pieces else []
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
