"""Joins lines that were wrapped in mid-sentence, and wraps their translation again."""

from collections.abc import Iterator

import regex

from fairseq_ext.formats.documents.passages import Piece, Tag

_WIDE = r"\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}"
_UNSPACED = rf"[[{_WIDE}\p{{Line_Break=Complex_Context}}]--\p{{Hangul}}]"
_LINE_END = regex.compile(r"(?<![ \t\r\n])[ \t]*[\r\n][ \t\r\n]*")
_BETWEEN_UNSPACED = regex.compile(rf"(?V1)(?<={_UNSPACED})[ \t]*[\r\n][ \t\r\n]*(?={_UNSPACED})")
_TWO_COLUMNS = regex.compile(f"[{_WIDE}]")
_NO_COLUMN = regex.compile(r"[\p{Mn}\p{Me}\p{Cf}]")
# A line may end at a space, or after a Chinese character unless punctuation follows.
_PLACE_TO_WRAP = regex.compile(
    r"(?<=[^ ] +)(?=[^ ])|(?<=[\p{Han}，。、；：！？])(?=[\p{Han}（“《「])"
)
_STOP = regex.compile(r"""[.!?:…。！？：؟۔᠃]["'\p{Pe}\p{Pf}]*\s*$""")


def ends_sentence(text: str) -> bool:
    return _STOP.search(text[-20:]) is not None


def continues(before: str, after: str) -> bool:
    """Whether a line break that someone typed between two texts is surely inside a sentence."""
    return bool(before.strip()) and not ends_sentence(before) and after.lstrip()[:1].islower()


def unwrap(text: str) -> str:
    """Makes each line end a space, or nothing between characters of a script without spaces."""
    if "\n" not in text and "\r" not in text:
        return text
    return _LINE_END.sub(" ", "." + _BETWEEN_UNSPACED.sub("", text))[1:]


def columns(text: str) -> int:
    """The width of a text in a fixed-width font."""
    if text.isascii():
        return len(text)
    return len(text) + len(_TWO_COLUMNS.findall(text)) - len(_NO_COLUMN.findall(text))


def words(text: str) -> list[str]:
    """The parts of a text that wrapping keeps whole, each with the spaces after it."""
    return _PLACE_TO_WRAP.split(text)


def wrap(pieces: list[Piece], width: int) -> Iterator[list[Piece]]:
    """Fills lines of `width` columns. Tags take no room, and a longer word is not cut."""
    line: list[Piece] = []
    used = 0
    for piece in pieces:
        if isinstance(piece, Tag):
            line.append(piece)
            continue
        for index, word in enumerate(words(piece)):
            if index and used + columns(word.rstrip(" ")) > width:
                yield [*line[:-1], str(line[-1]).rstrip(" ")]
                line, used = [], 0
            line.append(word)
            used += columns(word)
    yield line
