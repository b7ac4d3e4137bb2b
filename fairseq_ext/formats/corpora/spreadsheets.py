"""Reads Excel and OpenDocument workbooks: every visible sheet that holds the two languages."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from fairseq_ext.errors import InputError, loading
from fairseq_ext.formats.archives import MAX_UNPACKED_BYTES, open_archive, read_member
from fairseq_ext.formats.corpora.base import Entry, Part, Request
from fairseq_ext.formats.corpora.tables import Row, read_table
from fairseq_ext.formats.lines import check_size, open_bytes

MOST_CELLS = 30_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read(path: Path, request: Request) -> list[Part]:
    sheets = _load(path)
    if len(sheets) == 1:
        return [read_table(str(path), partial(_rows, sheets[0]), request)]
    if not sheets:
        raise InputError(f"{path} holds no text")
    parts = [_read_sheet(f"{path}[{sheet.name}]", sheet, request) for sheet in sheets]
    if all(part.set_aside for part in parts):  # The largest one's fault is the one to report.
        sheet = max(sheets, key=lambda sheet: sheet.height)
        return [read_table(f"{path}[{sheet.name}]", partial(_rows, sheet), request)]
    return parts


def _load(path: Path) -> list[CalamineSheet]:
    check_size(path, MAX_UNPACKED_BYTES)
    with open_bytes(path) as stream:
        content = stream.read()
    if content.startswith(b"PK"):
        archive = open_archive(content, str(path))
        for member in archive.namelist():
            _check_area(read_member(archive, member, str(path)), path)
    # The warning is about a default for merged cells, which can't be given for every format.
    with loading(str(path)), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        return [sheet for sheet in map(book.get_sheet_by_name, shown) if sheet.height]


def _check_area(member: bytes, path: Path) -> None:
    """Refuse a sheet that spans too many cells. calamine holds even the empty ones in memory."""
    columns, rows = 0, 0
    for cell in _FILLED_CELL.finditer(member):
        rows = max(rows, int(cell[2][:9]))
        columns = max(columns, sum((c - 64) * 26**n for n, c in enumerate(reversed(cell[1][:9]))))
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{path} has a sheet of {rows:,} rows by {columns:,} columns, over the limit of "
            f"{MOST_CELLS:,} cells; delete the cells outside the table"
        )


def _read_sheet(name: str, sheet: CalamineSheet, request: Request) -> Part:
    """Read one sheet of several, or set it aside if it doesn't hold the two languages."""
    with suppress(InputError):
        part = read_table(name, partial(_rows, sheet), request)
        sides = zip(request.languages, part.examples, strict=True)
        if all(language.likeness(lines) >= 0.2 for language, lines in sides):
            return part

    def entries() -> Iterator[Entry]:
        for number, cells in _rows(sheet):
            if filled := list(filter(str.strip, cells)):
                yield Entry(number, filled[0], " ".join(filled[1:]), "on another kind of sheet")

    return Part(name, (name, name), entries, set_aside=True)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    margin = [""] * (sheet.start[1] if sheet.start else 0)
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, margin + list(map(_text, cells))


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
