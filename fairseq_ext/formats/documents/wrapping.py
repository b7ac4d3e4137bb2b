"""Tells whether a line ends in mid-sentence, and wraps a translation as its source was wrapped."""

from collections.abc import Callable, Iterable, Iterator

import regex

from fairseq_ext.formats.documents.passages import WIDE, Kind, Piece, Tag, joined

_TWO_COLUMNS = regex.compile(f"[{WIDE}]")
_NO_COLUMN = regex.compile(r"[\p{Mn}\p{Me}\p{Cf}]")
# A line may end at a space, or after a Chinese character unless punctuation follows.
_PLACE_TO_WRAP = regex.compile(
    r"(?<=[^ ] +)(?=[^ ])|(?<=[\p{Han}，。、；：！？])(?=[\p{Han}（“《「])"
)
_PLACE_TO_PAUSE = regex.compile(r"(?<=[^ ] +)(?=[^ ])|(?<=[，。、；：！？])(?=\p{Han})")
_STOP = regex.compile(r"""[.!?:…。！？：؟۔᠃]["'\p{Pe}\p{Pf}]*\s*$""")


def ends_sentence(text: str) -> bool:
    return _STOP.search(text[-20:]) is not None


def continues(before: str, after: str) -> bool:
    """Whether a line break that someone typed between two texts is surely inside a sentence."""
    return bool(before.strip()) and not ends_sentence(before) and after.lstrip()[:1].islower()


def soften_breaks(pieces: Iterable[Piece]) -> list[Piece]:
    """Lets a sentence run through a line break, a tag named `br`, that is plainly inside it."""
    pieces = joined(pieces)
    for index in range(1, len(pieces) - 1):
        match pieces[index - 1 : index + 2]:
            case [str(before), Tag(name="br") as tag, str(after)] if continues(before, after):
                pieces[index] = Tag(Kind.LONE, tag.value)
    return pieces


def columns(text: str) -> int:
    """The width of a text in a fixed-width font."""
    if text.isascii():
        return len(text)
    return len(text) + len(_TWO_COLUMNS.findall(text)) - len(_NO_COLUMN.findall(text))


def words(text: str) -> list[str]:
    """The parts of a text that wrapping keeps whole, each with the spaces after it."""
    return _PLACE_TO_WRAP.split(text)


def clauses(text: str) -> list[str]:
    """Like `words`, but Chinese is cut only after punctuation, so never inside a word."""
    return _PLACE_TO_PAUSE.split(text)


def wrap(
    pieces: list[Piece], width: int, cut: Callable[[str], list[str]] = words
) -> Iterator[list[Piece]]:
    """Fills lines of `width` columns. Tags take no room, and a longer word is not cut."""
    line: list[Piece] = []
    used = 0
    for piece in pieces:
        if isinstance(piece, Tag):
            line.append(piece)
            continue
        for index, word in enumerate(cut(piece)):
            if index and used + columns(word.rstrip(" ")) > width:
                yield [*line[:-1], str(line[-1]).rstrip(" ")]
                line, used = [], 0
            line.append(word)
            used += columns(word)
    yield line
