"""Rows of Moses's tables, `source ||| target ||| values ...`, read and written in blocks."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import stream_file
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.orientations import CLASSES

_PHRASE_TABLE_COUNTS = 4  # the field that holds c(e) c(f) c(f,e)
_LARGEST = 1e15  # of a score or count, so that sums of them stay finite
_MOST_WORDS = 100  # of a phrase


class Rows(NamedTuple):
    sources: list[str]
    targets: list[str]
    values: Array  # rows × columns


def read_rows(path: Path, *widths: int, most: float = _LARGEST) -> Iterator[Rows]:
    """Yield a table in blocks. All rows must have the same number of values, one of `widths`."""
    for numbers, rows in _split_lines(path):
        values = _parse_values(path, numbers, [row[2] for row in rows], widths, most)
        widths = values.shape[1:]
        yield Rows([row[0] for row in rows], [row[1] for row in rows], values)


def read_rules(path: Path, *classes: int) -> Iterator[Rows]:
    """Yield a bidirectional reordering table, with values as `rules × directions × classes`."""
    for rows in read_rows(path, *(2 * number for number in classes or CLASSES), most=1):
        yield rows._replace(values=rows.values.reshape(len(rows.values), 2, -1))


def count_rules(path: Path) -> int:
    return sum(len(numbers) for numbers, _ in _split_lines(path))


def read_pair_counts(path: Path) -> Iterator[tuple[str, str, float]]:
    """Yield each pair of a phrase table, and how often it was seen."""
    for numbers, rows in _split_lines(path):
        fields = ["".join(row[_PHRASE_TABLE_COUNTS : _PHRASE_TABLE_COUNTS + 1]) for row in rows]
        counts = _parse_values(path, numbers, fields, (3,), _LARGEST, "counts")[:, 2].tolist()
        yield from ((row[0], row[1], count) for row, count in zip(rows, counts, strict=True))


def _split_lines(path: Path) -> Iterator[tuple[list[int], list[list[str]]]]:
    """Yield blocks of line numbers, and the fields of those lines."""
    done = 0
    for lines in stream_file(path):
        numbers, rows = [], []
        for number, line in enumerate(lines, done + 1):
            if "\r" in line:
                raise InputError(f"{path}:{number}: holds a CR; rows must end in LF or CRLF")
            if "  " in line or "\t" in line:
                line = " ".join(filter(None, line.replace("\t", " ").split(" ")))
            row = line.split("|||")
            if len(row) >= 3 and (source := row[0].strip(" ")) and (target := row[1].strip(" ")):
                if source.count(" ") >= _MOST_WORDS or target.count(" ") >= _MOST_WORDS:
                    raise InputError(f"{path}:{number}: a phrase has over {_MOST_WORDS} words")
                row[0], row[1] = source, target
                numbers.append(number)
                rows.append(row)
            elif line.strip():
                raise InputError(f"{path}:{number}: expected `source ||| target ||| numbers`")
        done += len(lines)
        if rows:
            yield numbers, rows


def _parse_values(
    path: Path,
    numbers: list[int],
    fields: list[str],
    widths: tuple[int, ...],
    most: float,
    noun: str = "values",
) -> Array:
    with suppress(ValueError):
        if fields[0].strip():  # or numpy might warn of an empty file
            values = np.loadtxt(fields, comments=None, ndmin=2)
            is_whole = len(values) == len(fields) and values.shape[1] in widths
            if is_whole and ((values >= 0) & (values <= most)).all():
                return values

    rows = []  # Something is amiss, so go row by row.
    for number, field in zip(numbers, fields, strict=True):
        rows.append([parse_number(text, f"{path}:{number}", 0, most) for text in field.split()])
        if (found := len(rows[-1])) not in widths:
            expected = " or ".join(map(str, widths))
            raise InputError(f"{path}:{number}: expected {expected} {noun}, found {found}")
        widths = (found,)
    return np.array(rows)


def parse_number(text: str, place: str, least: float, most: float) -> float:
    with suppress(ValueError):
        if least <= (value := float(text)) <= most:
            return value
    raise InputError(f"{place}: {text[:40]!r} is not a number from {least:,.0f} to {most:,.0f}")


def format_values(values: Array) -> list[str]:
    """Format each row to six digits. Rows repeat a great deal, so each is formatted once."""
    table = np.ascontiguousarray(values, np.float64).reshape(-1, math.prod(values.shape[1:]))
    rows = table.view(f"V{table.shape[1] * table.itemsize}").ravel().tolist()
    distinct = dict.fromkeys(rows)
    numbers = np.frombuffer(b"".join(distinct)).reshape(-1, table.shape[1]).tolist()
    template = " ".join(["%g"] * table.shape[1])
    texts = {row: template % tuple(parts) for row, parts in zip(distinct, numbers, strict=True)}
    return list(map(texts.__getitem__, rows))


def format_default_scores(values: Array) -> str:
    return ",".join(f"{value:g}" for value in values.flat)


def format_rows(sources: Iterable[str], targets: Iterable[str], rest: Iterable[str]) -> str:
    rows = zip(sources, targets, rest, strict=True)
    return "".join([f"{source} ||| {target} ||| {more}\n" for source, target, more in rows])
