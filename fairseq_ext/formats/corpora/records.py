"""Turns records whose texts are named, by language or by role, into pairs."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from fairseq_ext.errors import InputError
from fairseq_ext.formats.corpora import columns
from fairseq_ext.formats.corpora.base import Entry, Part, Request
from fairseq_ext.formats.sampling import head, sample


class Record(NamedTuple):
    line: int
    names: tuple[str, ...]
    texts: list[str]
    skipped: str = ""


def read_multilingual(
    name: str,
    records: Callable[[], Iterator[Record]],
    request: Request,
    locate: Callable[[tuple[str, ...]], columns.Places | None] | None = None,
) -> Part:
    """Take the two sides from each record that has them. `locate` finds them by their names."""
    find = lru_cache(1000)(locate or (lambda names: columns.by_name(names, request, name)))
    seen: dict[str, None] = {}
    for record in records():
        if places := find(record.names):
            source, target = (f"the {record.names[place]} text of {name}" for place in places)
            break
        seen |= dict.fromkeys(record.names)
    else:
        if not seen:
            raise InputError(f"{name} holds no text")
        wanted = " and ".join(request.columns or request.tags)
        raise InputError(f"{name} has no entry with {wanted}; it has {', '.join([*seen][:20])}")

    def entries() -> Iterator[Entry]:
        for line, names, texts, skipped in records():
            if places := find(names):
                first, second = texts[places[0]], texts[places[1]]
                blank = "" if first.strip() and second.strip() else "blank"
                yield Entry(line, first, second, blank or skipped)
            else:
                first, second, *_ = *texts, "", ""
                yield Entry(line, first, second, "other languages")

    return Part(name, (source, target), entries)


def read_bilingual(name: str, records: Callable[[], Iterator[Record]], request: Request) -> Part:
    """Take originals and translations, either way round.

    A record's names are its two languages, or "source" and "target" where the file doesn't say.
    """
    roles = ("source", "target")

    def locate(names: tuple[str, ...]) -> columns.Places | None:
        if request.columns:
            return columns.by_name(names, request, name) or columns.by_name(roles, request, name)
        orders: list[columns.Places] = [
            order
            for order in [(0, 1), (1, 0)]
            if all(
                names[place] in roles or columns.tag_fit(names[place], tag)
                for place, tag in zip(order, request.tags, strict=True)
            )
        ]
        if len(orders) == 2:
            examples = [record.texts for record in sample(head(records()))]
            return columns.by_content(examples, 2, *request.languages)
        return next(iter(orders), None)

    return read_multilingual(name, records, request, locate)
