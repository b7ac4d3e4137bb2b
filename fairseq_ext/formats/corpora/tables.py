"""Turns rows of cells into pairs, for delimited text and spreadsheets alike."""

from collections import Counter
from collections.abc import Callable, Iterator

from fairseq_ext.errors import InputError
from fairseq_ext.formats.corpora import columns
from fairseq_ext.formats.corpora.base import Entry, Part, Request
from fairseq_ext.formats.sampling import head, sample

Row = tuple[int, list[str]]  # line number, cells

MOST_COLUMNS = 1000
_LONGEST_TITLE = 5  # rows above the table


def read_table(
    name: str, read_rows: Callable[[], Iterator[Row]], request: Request, separator: str = ""
) -> Part:
    """Find the header and the two columns. With a `separator`, a row may not outgrow the table."""

    def rows() -> Iterator[Row]:
        for row in read_rows():
            if len(row[1]) > MOST_COLUMNS:
                raise InputError(f"{name}:{row[0]}: over {MOST_COLUMNS:,} columns")
            if any(map(str.strip, row[1])):
                yield row

    if not (top := head(rows())):
        return Part(name, (name, name), lambda: iter(()))
    start, header, width, (first, second) = _find_layout(name, top, request)

    def entries() -> Iterator[Entry]:
        for number, cells in rows():
            if len(cells) < width:
                cells = cells + [""] * (width - len(cells))
            if number < start or cells == header:  # Joined files repeat their header.
                yield Entry(number, cells[first], cells[second], "header or title")
                continue
            # More text than there are columns means that the cells may have slid sideways.
            if len(cells) > width and separator and not all(map(columns.is_label, cells[width:])):
                raise InputError(
                    f"{name}:{number}: {len(cells)} columns, but the table has {width}; "
                    f"is there a stray or unquoted {separator!r}?"
                )
            yield Entry(number, cells[first], cells[second])

    def describe(place: int) -> str:
        title = f" ({' '.join(header[place].split())})" if header else ""
        return f"column {place + 1}{title} of {name}"

    return Part(name, (describe(first), describe(second)), entries)


def _find_layout(
    name: str, top: list[Row], request: Request
) -> tuple[int, list[str] | None, int, columns.Places]:
    """Return the table's first line, its header if it has one, its width and the two columns."""
    opening = [cells for _, cells in top[: _LONGEST_TITLE + 2]]
    numbered = columns.by_number(request)
    found = _find_header(name, opening, Request(request.tags) if numbered else request)
    places: columns.Places | None
    if found:
        start, places = found
        header, width = opening[start], len(opening[start])
    else:
        filled = (sum(bool(cell.strip()) for cell in cells) for cells in opening)
        start = next((index for index, count in enumerate(filled) if count > 1), 0)
        examples = [cells for _, cells in sample(top[start:])]
        header, width = None, Counter(map(len, examples)).most_common(1)[0][0]
        places = (
            None if request.columns else columns.by_content(examples, width, *request.languages)
        )
    places = numbered or places
    if request.columns and (places is None or max(places) >= width):
        raise InputError(
            f"{name} has no columns {' and '.join(request.columns)}; "
            f"its first row is {[cell[:30] for cell in opening[start][:10]]}"
        )
    if places is None:
        raise InputError(
            f"{name}: can't tell which two columns hold the text; name them "
            f"{' and '.join(request.tags)} in a header row, or give --columns"
        )
    return top[start][0], header, width, places


def _find_header(
    name: str, top: list[list[str]], request: Request
) -> tuple[int, columns.Places] | None:
    """Find the row that names the sides, and where it puts them."""
    source, target = request.languages
    for index, cells in enumerate(top[: _LONGEST_TITLE + 1]):
        places = columns.by_name(cells, request, name)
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
