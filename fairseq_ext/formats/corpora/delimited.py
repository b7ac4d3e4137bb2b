"""Reads text whose columns are separated by tabs, commas, semicolons or bars."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.formats.corpora.base import Part, Request
from fairseq_ext.formats.corpora.tables import Row, read_table
from fairseq_ext.formats.lines import MAX_LINE_CHARACTERS, file_lines, format_suffix
from fairseq_ext.formats.sampling import HEAD_ITEMS, head, sample
from fairseq_ext.text.languages import canonical_code

_NOT_IN_SENTENCES = ["\t", "|||"]
_SEPARATORS = [*_NOT_IN_SENTENCES, ",", ";", "|"]
_EXCEL_HINT = re.compile(r'sep=([^"\r])')
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"((?:[^"\t]++|"")*+)"(?![^\t\n])')


def read(path: Path, request: Request) -> list[Part]:
    def lines() -> Iterator[str]:
        return file_lines(path, request.encodings[0])

    top = head(filter(str.strip, lines()))
    declared = _EXCEL_HINT.fullmatch(top[0]) if top else None
    separator = declared[1] if declared else _find_separator(path, top, request)
    if separator == "\t":
        quoted = _tabs_use_quoting(top, lines())
    else:  # Only a spreadsheet puts quotes round cells that bars separate.
        quoted = bool(declared) or "|" not in separator

    def rows() -> Iterator[Row]:
        text = ("" if line == declared[0] else line for line in lines()) if declared else lines()
        if quoted:
            return _quoted_rows(path, text, separator)
        return enumerate((line.split(separator) for line in text), 1)

    return [read_table(str(path), rows, request, separator)]


def _find_separator(path: Path, top: list[str], request: Request) -> str:
    """Find the separator that gives the most lines one same number of columns."""
    if not top:
        return "\t"
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in sample(_whole_records(top))]

    def share(separator: str) -> float:
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        if separator in _NOT_IN_SENTENCES and counts.total() > len(unquoted) / 2:
            return 1
        return max(counts.values(), default=0) / len(unquoted)

    best = max(_SEPARATORS, key=share)
    suffix = format_suffix(path)
    if suffix == ".csv" and best == "\t" and share(punctuation := max(",;", key=share)) > 0.9:
        # Programs put a tab beside a long number, so that a spreadsheet keeps it as text.
        padded = re.compile(rf"(^|{punctuation})\t|\t({punctuation}|$)")
        if sum(bool(padded.search(line)) for line in unquoted) > len(unquoted) / 2:
            return punctuation
    # Most sentences hold a comma, so one side of a corpus could pass for a table.
    codes = [language.code for language in request.languages]
    if share(best) < 0.5 or (best not in _NOT_IN_SENTENCES and canonical_code(suffix[1:]) in codes):
        raise InputError(
            f"{path} doesn't hold two columns separated by tabs, commas, semicolons or |||. "
            "For one file per language, give their prefix without the language code"
        )
    return best


def _whole_records(lines: list[str]) -> list[str]:
    """Join the lines over which a quoted cell runs."""
    text = re.sub(
        r'(?<![^\t\n,;])"(?:[^"]++|"")*+"(?![^\t\n,; ])',
        lambda cell: cell[0].replace("\n", " "),
        "\n".join(lines),
    )
    return text.split("\n")


def _quoted_rows(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    space_after_cell = re.compile(rf'(?<!")("(?:"")*+) ++(?={re.escape(separator)}|$)')
    trimmed = (space_after_cell.sub(r"\1", line) if '" ' in line else line for line in lines)
    ended = (line.replace("\r", " ") + "\n" for line in trimmed)
    reader = csv.reader(ended, delimiter=separator, strict=True, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{number}: unbalanced double quotes ({error})") from None


def _tabs_use_quoting(top: list[str], lines: Iterable[str]) -> bool:
    """Whether double quotes wrap cells. In most tab-separated files they are just text."""
    with_quotes = head(line for line in lines if '"' in line)
    text = "\n".join(with_quotes)
    outside = _QUOTED_CELL.sub("", text)
    if len(with_quotes) == HEAD_ITEMS:  # The last line may only begin a cell.
        outside = outside.rpartition("\n")[0]
    if not text or '"' in outside:
        return False
    # `"Go!"` alone is a quotation: a spreadsheet would have saved it as `"""Go!"""`. It wraps
    # cells that hold a quote or a line break, or also all those with a comma, or else every cell.
    wrapped = _QUOTED_CELL.findall(text)
    rest = _QUOTED_CELL.sub("", "\n".join(top))
    return (
        any(re.search('["\n]', cell) for cell in wrapped)
        or (all("," in cell for cell in wrapped) and "," not in rest)
        or not re.search(r"[^\W\d]", rest.partition("\n")[2])
    )
