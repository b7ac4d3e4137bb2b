"""Reads a corpus that has a file for each language, such as `news.th` and `news.zh`."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.formats.corpora.base import Entry, Part, Request
from fairseq_ext.formats.corpora.columns import closest, is_label, tag_fit
from fairseq_ext.formats.lines import file_lines, suffixed_files, unequal_lengths
from fairseq_ext.formats.sampling import head


def find_sides(prefix: Path, request: Request) -> tuple[Path, Path]:
    """Find the source's file and the target's, in any spelling of their language tags."""
    suffixes = suffixed_files(prefix)
    paths = list(suffixes)
    fits = [
        [
            fit + 0.5 * (path.suffix == f".{tag}") if (fit := tag_fit(suffix, tag)) else 0
            for path, suffix in suffixes.items()
        ]
        for tag in request.tags
    ]
    if places := closest(fits, list(map(str, paths)), request):
        return paths[places[0]], paths[places[1]]
    missing = request.languages[any(fits[0])].tag
    raise InputError(
        f"found neither a file {prefix} nor a file {str(prefix).removesuffix('.')}.{missing}"
    )


def read(prefix: Path, request: Request) -> list[Part]:
    paths = find_sides(prefix, request)

    def lines(side: int) -> Iterator[str]:
        return file_lines(paths[side], request.encodings[side])

    ids = [_leading_ids(head(filter(str.strip, lines(side)))) for side in (0, 1)]
    share_ids = len(ids[0] & ids[1]) * 2 > len(ids[0] | ids[1])

    def entries() -> Iterator[Entry]:
        for number, (source, target) in enumerate(zip_longest(lines(0), lines(1)), 1):
            if source is None or target is None:
                if (source or target or "").strip():
                    raise unequal_lengths({paths[n]: sum(1 for _ in lines(n)) for n in (0, 1)})
                continue
            source_id, source = _split_id(source) if ids[0] else ("", source)
            target_id, target = _split_id(target) if ids[1] else ("", target)
            if share_ids and source_id and target_id and source_id != target_id:
                raise InputError(
                    f"{paths[0]}:{number}: the id is {source_id}, but in {paths[1]} it is "
                    f"{target_id}; the sides are out of step from here"
                )
            yield Entry(number, source, target)

    source, target = (f"{paths[n]}, after its ids" if ids[n] else str(paths[n]) for n in (0, 1))
    return [Part(str(paths[0]), (source, target), entries)]


def _split_id(line: str) -> tuple[str, str]:
    first, tab, rest = line.partition("\t")
    return (first.strip(), rest) if tab and is_label(first) else ("", line)


def _leading_ids(lines: list[str]) -> set[str]:
    """Return the ids of lines that read `id TAB sentence`, if nearly all do."""
    found = [name for name, _ in map(_split_id, lines) if name]
    return set(found) if len(found) > 0.8 * len(lines) else set()
