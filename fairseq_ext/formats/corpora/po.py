"""Reads gettext catalogues, without their fuzzy and obsolete entries."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from translate.storage import pypo

from fairseq_ext.errors import loading
from fairseq_ext.formats.corpora.base import Part, Request
from fairseq_ext.formats.corpora.records import Record, read_bilingual
from fairseq_ext.formats.lines import check_size, file_lines, open_bytes

MAX_BYTES = 100_000_000
_CHARSET = re.compile(r"(?<=charset=)[\w-]+")


def read(path: Path, request: Request) -> list[Part]:
    check_size(path, MAX_BYTES)
    with open_bytes(path) as stream, loading(str(path)):
        header = stream.read(1 << 14).decode("ascii", "replace").partition("Content-Type:")[2]
        declared = _CHARSET.search(header.partition("\n")[0])
        named = declared and declared[0] != "CHARSET" and request.encodings[0] == "utf-8"
        lines = list(file_lines(path, declared[0] if declared and named else request.encodings[0]))
        text = re.sub(r"(Content-Type:.*charset=)[\w-]+", r"\1UTF-8", "\n".join(lines), count=1)
        catalogue = pypo.pofile.parsestring(f"{text}\n".encode())
    records = list(_records(catalogue, lines))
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
