"""Files that hold both sides of a corpus: TSV, CSV, `|||` and JSON Lines."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import Any, TypeVar

from fairseq_ext.errors import InputError
from fairseq_ext.text.files import MAX_LINE_CHARACTERS, read_lines
from fairseq_ext.text.languages import Language, canonical_code

_Item = TypeVar("_Item")
Row = tuple[int, list[str]]  # line number, cells
Columns = tuple[list[str], list[str], Counter[str]]  # sources, targets, rows skipped by reason

_SEPARATORS = ["\t", "|||", ",", ";", "|"]
_SOURCE_NAMES = {"source", "src", "原文"}
_TARGET_NAMES = {"target", "tgt", "trg", "translation", "译文"}
# A cell that is about a sentence: empty, a number or id, a link, or Tatoeba's attribution.
_LABEL = re.compile(r"|[\w.:/-]*\d[\w.:/ -]{0,9}|https?://\S+|CC-BY .*", re.ASCII)
_LONGEST_TITLE = 5  # rows above the table


def sample(items: list[_Item], size: int = 500) -> list[_Item]:
    """About `size` items, evenly spread."""
    return items[:: max(len(items) // size, 1)]


def read_columns(path: Path, source: Language, target: Language, encoding: str) -> Columns:
    lines = read_lines(path, encoding)
    opening = next((line.strip() for line in lines if line.strip()), "")
    if not opening:
        return [], [], Counter()
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if suffixes & {".jsonl", ".ndjson", ".json"} or re.match(r'\{\s*"[^"]*"\s*:', opening):
        return _read_json_lines(path, lines, source, target)
    return _read_table(path, lines, source, target)


def _named_columns(names: list[str], source: Language, target: Language) -> tuple[int, int] | None:
    """Where `names` puts the two sides: by language if it can, else as source and target."""
    labels = [
        re.sub(r"[ _-]?(text|sentence)s?[ _-]?|\(.*\)", "", name.lower()).strip() for name in names
    ]
    codes = [canonical_code(label) if len(label) < 12 else "" for label in labels]
    if source.code in codes and target.code in codes:
        return codes.index(source.code), codes.index(target.code)
    sources = [index for index, label in enumerate(labels) if label in _SOURCE_NAMES]
    targets = [index for index, label in enumerate(labels) if label in _TARGET_NAMES]
    return (sources[0], targets[0]) if sources and targets else None


def _read_json_lines(path: Path, lines: list[str], source: Language, target: Language) -> Columns:
    sources, targets = [], []
    places: dict[tuple[str, ...], tuple[int, int] | None] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, strict=False, parse_int=str, parse_float=str)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}:{number}: expected one JSON object a line: {error}") from None
        if isinstance(record, dict) and isinstance(record.get("translation"), dict):
            record = record["translation"]
        keys = tuple(record) if isinstance(record, dict) else ()
        if keys not in places:
            places[keys] = _named_columns(list(keys), source, target)
        if (place := places[keys]) is None:
            raise InputError(
                f'{path}:{number}: expected an object with the keys "{source.code}" and '
                f'"{target.code}", or "source" and "target"'
            )
        pair: list[Any] = [record[keys[index]] for index in place]
        if not all(isinstance(side, str | None) for side in pair):
            raise InputError(f"{path}:{number}: both sides must be strings")
        sources.append(pair[0] or "")
        targets.append(pair[1] or "")
    return sources, targets, Counter()


def _read_table(path: Path, lines: list[str], source: Language, target: Language) -> Columns:
    separator = _find_separator(path, lines)
    rows = [row for row in _split_rows(path, lines, separator) if any(map(str.strip, row[1]))]
    if not rows:
        return [], [], Counter()

    for index, (_, cells) in enumerate(rows[: _LONGEST_TITLE + 1]):
        if columns := _named_columns(cells, source, target):
            start, width = index + 1, len(cells)
            break
    else:
        filled = (sum(bool(cell.strip()) for cell in cells) for _, cells in rows[:_LONGEST_TITLE])
        start = next((index for index, count in enumerate(filled) if count > 1), 0)
        width = Counter(len(cells) for _, cells in sample(rows[start:])).most_common(1)[0][0]
        columns = _guess_columns(path, sample(rows[start:]), width, source, target)

    # A row of another width is safe to read only if its cells can't have slid sideways.
    width = max(width, 2)
    for number, cells in rows[start:]:
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise InputError(
                f"{path}:{number}: {len(cells)} columns, but the table has {width}; "
                f"put double quotes around a sentence that holds {separator!r}"
            )
        cells += [""] * (width - len(cells))
    sources, targets = ([cells[column] for _, cells in rows[start:]] for column in columns)
    return sources, targets, +Counter({"header or title": start})


def _find_separator(path: Path, lines: list[str]) -> str:
    """The separator that gives the most lines one same number of columns."""
    if declared := re.fullmatch("sep=(.)", lines[0]):  # Excel's hint
        lines[0] = ""
        return declared[1]
    filled = [line for line in sample(lines) if line.strip()]
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in filled]

    def share(separator: str) -> float:
        if separator in _SEPARATORS[:2] and sum(separator in x for x in filled) > len(filled) / 2:
            return 1  # Sentences don't hold these.
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        return max(counts.values(), default=0) / max(len(filled), 1)

    best = max(_SEPARATORS, key=share)
    if share(best) < 0.5:
        raise InputError(
            f"{path} doesn't hold two columns separated by tabs, commas, semicolons or |||. "
            "For one file per language, give their prefix without the language code"
        )
    return best


def _split_rows(path: Path, lines: list[str], separator: str) -> Iterator[Row]:
    if not _uses_quoting(lines, separator):
        yield from enumerate((line.split(separator) for line in lines), 1)
        return
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, strict=True, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{number}: unbalanced double quotes ({error})") from None


def _uses_quoting(lines: list[str], separator: str) -> bool:
    """Whether double quotes wrap cells. In most tab-separated files they are just text."""
    if separator != "\t":
        return len(separator) == 1
    quoted_cell = re.compile(r'(?<![^\t\n])"((?:[^"\t]++|"")*+)"(?![^\t\n])')
    text = "\n".join(line for line in lines if '"' in line)
    if not text or '"' in quoted_cell.sub("", text):
        return False
    # `"Go!"` alone is a quotation: a spreadsheet would have saved it as `"""Go!"""`. It wraps
    # cells that hold a quote or a line break, or also all those with a comma, or else every cell.
    wrapped = quoted_cell.findall(text)
    rest = quoted_cell.sub("", "\n".join(lines))
    return (
        any(re.search('["\n]', cell) for cell in wrapped)
        or (all("," in cell for cell in wrapped) and "," not in rest)
        or not re.search(r"[^\W\d]", rest.partition("\n")[2])
    )


def _guess_columns(
    path: Path, rows: list[Row], width: int, source: Language, target: Language
) -> tuple[int, int]:
    """The two columns of text that read best as the two languages."""
    likeness = {}
    for index in range(width):
        cells = [cells[index].strip() for _, cells in rows if index < len(cells)]
        is_label = sum(bool(_LABEL.fullmatch(cell)) for cell in cells) > 0.9 * len(cells)
        is_constant = len(cells) > 2 and len(set(cells)) == 1
        if width == 2 or not (is_label or is_constant):
            likeness[index] = source.likeness(cells), target.likeness(cells)

    def fit(pair: tuple[int, int]) -> float:
        """Unless the text says otherwise, the source comes first."""
        return likeness[pair[0]][0] + likeness[pair[1]][1] + 0.2 * (pair[0] < pair[1])

    ranked = sorted(permutations(likeness, 2), key=fit, reverse=True)
    rivals = [pair for pair in ranked if set(pair) != set(ranked[0])]
    if not ranked or (rivals and fit(ranked[0]) - fit(rivals[0]) < 0.25):
        raise InputError(
            f"{path}: can't tell which two columns hold the text; "
            f"name them {source.code} and {target.code} in a header row"
        )
    return ranked[0]
