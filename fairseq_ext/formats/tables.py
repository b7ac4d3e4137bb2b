"""Files that hold both sides of a corpus: TSV, CSV, `|||` and JSON Lines."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from fairseq_ext.errors import InputError
from fairseq_ext.formats import columns
from fairseq_ext.formats.lines import MAX_LINE_CHARACTERS, read_lines
from fairseq_ext.text.languages import Language, canonical_code

_Item = TypeVar("_Item")
Row = tuple[int, list[str]]  # line number, cells
Columns = tuple[list[str], list[str], Counter[str]]  # sources, targets, rows skipped by reason

_SEPARATORS = ["\t", "|||", ",", ";", "|"]
_MOST_COLUMNS = 1000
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


def _read_json_lines(path: Path, lines: list[str], source: Language, target: Language) -> Columns:
    sources, targets = [], []
    places: dict[tuple[str, ...], columns.Places | None] = {}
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
            places[keys] = columns.by_name(list(keys), source, target)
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
    separator = _find_separator(path, lines, {source.code, target.code})
    rows = [row for row in _split_rows(path, lines, separator) if any(map(str.strip, row[1]))]
    for number, cells in rows:
        if len(cells) > _MOST_COLUMNS:
            raise InputError(f"{path}:{number}: over {_MOST_COLUMNS:,} columns")
    top = [cells for _, cells in rows[: _LONGEST_TITLE + 2]]
    if not top:
        return [], [], Counter()

    places: columns.Places | None
    if header := _find_header(top, source, target):
        index, places = header
        width = len(top[index])
        body = [row for row in rows[index:] if row[1] != top[index]]  # Joined files repeat it.
    else:
        filled = (sum(bool(cell.strip()) for cell in cells) for cells in top)
        body = rows[next((index for index, count in enumerate(filled) if count > 1), 0) :]
        examples = [cells for _, cells in sample(body)]
        width = Counter(map(len, examples)).most_common(1)[0][0]
        places = columns.by_content(examples, width, source, target)
    if places is None:
        raise InputError(
            f"{path}: can't tell which two columns hold the text; "
            f"name them {source.code} and {target.code} in a header row"
        )

    for number, cells in body:
        # More text than there are columns means that the cells may have slid sideways.
        if not all(map(columns.is_label, cells[width:])):
            raise InputError(
                f"{path}:{number}: {len(cells)} columns, but the table has {width}; "
                f"is there a stray or unquoted {separator!r}?"
            )
    sources, targets = ([cells[n] if n < len(cells) else "" for _, cells in body] for n in places)
    return sources, targets, +Counter({"header or title": len(rows) - len(body)})


def _find_header(
    top: list[list[str]], source: Language, target: Language
) -> tuple[int, columns.Places] | None:
    """The row that names the sides, and where it puts them."""
    for index, cells in enumerate(top[: _LONGEST_TITLE + 1]):
        places = columns.by_name(cells, source, target)
        if places is None:
            continue
        first, second = places
        above, below = (
            [(row[first], row[second]) for row in rows if len(row) == len(cells)]
            for rows in (top[:index], top[index + 1 : index + 2])
        )
        follows_pairs = any(source.likeness([a]) and target.likeness([b]) for a, b in above)
        tags_every_row = (cells[first], cells[second]) in below and len(cells) > 2
        return None if follows_pairs or tags_every_row else (index, places)
    return None


def _find_separator(path: Path, lines: list[str], codes: set[str]) -> str:
    """The separator that gives the most lines one same number of columns."""
    if declared := re.fullmatch(r'sep=([^"\r])', lines[0]):  # Excel's hint
        lines[0] = ""
        return declared[1]
    filled = sample(list(filter(str.strip, lines)))
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in filled]

    def share(separator: str) -> float:
        if separator in _SEPARATORS[:2] and sum(separator in x for x in filled) > len(filled) / 2:
            return 1  # Sentences don't hold these.
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        return max(counts.values(), default=0) / len(filled)

    best = max(_SEPARATORS, key=share)
    # Most sentences hold a comma, so one side of a corpus could pass for a table.
    is_one_side = best not in _SEPARATORS[:2] and any(
        suffix[1:].isalpha() and canonical_code(suffix[1:]) in codes
        for suffix in Path(path.name.removesuffix(".gz")).suffixes[-1:]
    )
    if share(best) < 0.5 or is_one_side:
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
        return "|" not in separator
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
