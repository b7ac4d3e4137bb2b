"""The rows of a translation memory or glossary, as we read them and as we write them."""

import re
from codecs import BOM_UTF8
from itertools import compress
from pathlib import Path

from fairseq_ext.formats.lines import read_lines
from fairseq_ext.formats.parallel import read_corpus
from fairseq_ext.text.languages import Language

#: Invisible, and dropped from training data. Written before a character that would make a
#: spreadsheet take a cell for a formula, or a reader take it for a quoted one.
_GUARD = "\u2060"
# Spreadsheets may also split a tab-separated row at commas and semicolons.
_NEEDS_GUARD = re.compile(r'^(?=[=+\-@"])|(?<=[,;])(?=[ "]*=|[+\-@])')


def header(source: Language, target: Language) -> str:
    return f"{source.tag}\t{target.tag}"


def to_cell(text: str) -> str:
    """Spell one line of text as a cell of a tab-separated file."""
    return _NEEDS_GUARD.sub(_GUARD, text)


def from_cell(cell: str) -> str:
    """Undo `to_cell`, and drop surrounding spaces."""
    cell = cell.strip()
    if _GUARD in cell and to_cell(text := cell.replace(_GUARD, "")) == cell:
        return text
    return cell


def read_pairs(
    path: Path, source: Language, target: Language, encoding: str, check: bool = True
) -> tuple[list[str], list[str]]:
    """Read the sources and targets of the rows that have both, without surrounding spaces.

    With `check`, refuse a file that isn't written in the two languages' scripts, unless its
    header is their tags. Then it may be a memory that holds only a correction or two.
    """
    if (rows := read_own_rows(path, source, target)) is not None:
        sides = [row.partition("\t")[0] for row in rows], [row.partition("\t")[2] for row in rows]
    else:
        check = check and _first_row(path).removeprefix(BOM_UTF8) != header(source, target).encode()
        corpus = read_corpus(path, source, target, encoding, check)
        sides = corpus.sources, corpus.targets
    sources, targets = (list(map(from_cell, side)) for side in sides)
    if all(sources) and all(targets):
        return sources, targets
    whole = list(map(all, zip(sources, targets, strict=True)))
    return list(compress(sources, whole)), list(compress(targets, whole))


def is_plain(row: str) -> bool:
    """Whether a row is two cells with a tab between them, and neither is quoted."""
    return row.count("\t") == 1 and not row.startswith('"') and '\t"' not in row


def read_own_rows(path: Path, source: Language, target: Language) -> list[str] | None:
    """Read the rows below the header, if the file is laid out as we write corrections.

    Such a file is always UTF-8, and its few rows need not look like their languages.
    """
    if _first_row(path) != BOM_UTF8 + header(source, target).encode():
        return None
    rows = [row for row in read_lines(path)[1:] if row.strip()]
    return rows if all(map(is_plain, rows)) else None


def _first_row(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as stream:
        return stream.readline(100).rstrip(b"\r\n")
