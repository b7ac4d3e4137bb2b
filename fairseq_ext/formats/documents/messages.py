"""What PO and XLIFF files share: a program's messages, and the language they are bound for."""

import re
from collections.abc import Iterator

from fairseq_ext.errors import InputError
from fairseq_ext.formats.documents.base import Document
from fairseq_ext.formats.documents.passages import Kind, Piece, Tag
from fairseq_ext.formats.documents.wrapping import columns, continues
from fairseq_ext.text.languages import canonical_code, get_language

_LINE_END = re.compile(r"([\n\r\v\f\a\b]\s*)")
# The options that begin a row of a program's help, and the gaps between the columns of a table.
_COLUMN = re.compile(r"(^ *-\S++(?: \S++){0,5}+  +|(?<=[^\s.!?])   *(?=\S))")
_SHORTEST_WRAPPED = 40  # columns


def message_pieces(text: str) -> Iterator[Piece]:
    """A message with its layout as tags, whose values are the text that they stand for.

    A sentence runs through the end of a long line, unless the next is a row of a table.
    """
    parts = _LINE_END.split(text)
    yield from _cells(parts[0])
    for before, space, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        is_wrapped = (
            columns(before) >= _SHORTEST_WRAPPED
            and continues(before, after)
            and space.count("\n") == 1
            and not _COLUMN.search(after)
            and "\t" not in after
        )
        yield Tag(Kind.LONE if is_wrapped else Kind.BREAK, space)
        yield from _cells(after)


def _cells(line: str) -> Iterator[Piece]:
    for index, part in enumerate(_COLUMN.split(line)):
        yield Tag(Kind.BREAK, part) if index % 2 else part


def needs_label(document: Document, declared: str, has_translations: bool) -> bool:
    """Whether a file's target language must be set. Two languages are never mixed in one file."""
    name = re.split("[@.]", declared)[0]
    target = document.target
    is_target = canonical_code(name) == target.code and get_language(name).matches(target)
    if name and not is_target and has_translations:
        raise InputError(
            f"{document.name} holds translations into {declared}, "
            f"but the model translates into {target.tag}"
        )
    return not is_target
