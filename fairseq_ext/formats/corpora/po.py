"""Reads gettext catalogues, without their fuzzy and obsolete entries."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from translate.storage import pypo

from fairseq_ext.errors import loading
from fairseq_ext.formats.charsets import decode_catalogue
from fairseq_ext.formats.corpora.base import Part, Request
from fairseq_ext.formats.corpora.records import Record, read_bilingual
from fairseq_ext.formats.lines import check_size, open_bytes

MAX_BYTES = 100_000_000


def read(path: Path, request: Request) -> list[Part]:
    check_size(path, MAX_BYTES)
    with open_bytes(path) as stream, loading(str(path)):
        text = decode_catalogue(stream.read(), str(path), request.encodings[0])
        catalogue = pypo.pofile.parsestring(f"{text}\n".encode())
    records = list(_records(catalogue, re.split(r"\r\n?|\n", text)))
    return [read_bilingual(str(path), lambda: iter(records), request)]


def _records(catalogue: Any, lines: list[str]) -> Iterator[Record]:
    """Yield a record for each message, and another for its plural if the language has one."""
    header = catalogue.parseheader()
    names = header.get("X-Source-Language") or "source", header.get("Language") or "target"
    starts = (number for number, line in enumerate(lines, 1) if re.match(r'\s*msgid\s*"', line))
    for unit in catalogue.units:
        if unit.isobsolete() or not unit.msgid:
            continue
        line = next(starts, len(lines))
        if unit.isheader():
            continue
        sources, targets = (getattr(side, "strings", [side]) for side in (unit.source, unit.target))
        for source, target in zip(sources, targets, strict=False):
            yield Record(line, names, [str(source), str(target)], "fuzzy" if unit.isfuzzy() else "")
