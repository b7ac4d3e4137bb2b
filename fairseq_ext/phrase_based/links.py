"""Reads and writes word links in the Pharaoh format: `0-0 1-2`, source position first."""

import re
from collections.abc import Iterable, Sequence, Sized
from functools import lru_cache
from pathlib import Path

from fairseq_ext.errors import InputError, counted
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.formats.output import writing_text

Links = list[tuple[int, int]]

_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


def read_links(path: Path, sources: Sequence[Sized], targets: Sequence[Sized]) -> list[Links]:
    lines = read_lines(path)
    if any(map(len, sources[len(lines) :])) or any(map(str.strip, lines[len(sources) :])):
        found, pairs = counted(len(lines), "line"), counted(len(sources), "sentence pair")
        raise InputError(f"{path} has {found} for {pairs}")
    lines += [""] * (len(sources) - len(lines))
    return [
        _parse_links(line, len(source), len(target), f"{path}:{number}")
        for number, (line, source, target) in enumerate(
            zip(lines, sources, targets, strict=False), 1
        )
    ]


def _parse_links(line: str, source_words: int, target_words: int, place: str) -> Links:
    links = set()
    for text in line.split():
        if not (link := _read_link(text)):
            raise InputError(f"{place}: {text[:40]!r} is not a link, such as 0-2")
        source, target = link
        if source >= source_words or target >= target_words:
            raise InputError(
                f"{place}: link {text} is out of range for {source_words} source and "
                f"{counted(target_words, 'target word')}, counted from 0"
            )
        links.add(link)
    return sorted(links)


@lru_cache(1 << 16)  # so that equal links share their memory
def _read_link(text: str) -> tuple[int, int] | None:
    found = _LINK.fullmatch(text)
    return (int(found[1]), int(found[2])) if found else None


def format_links(links: Links) -> str:
    return " ".join(f"{source}-{target}" for source, target in links)


def write_links(path: Path, links: Iterable[Links]) -> None:
    with writing_text(path) as file:
        file.writelines(f"{format_links(pairs)}\n" for pairs in links)
