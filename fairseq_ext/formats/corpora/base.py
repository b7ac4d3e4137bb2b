"""What a reader of parallel text is asked for, and what it returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fairseq_ext.formats.sampling import head, sample
from fairseq_ext.text.languages import Language, get_language


@dataclass(frozen=True)
class Request:
    """Which two sides to read. Each field has the source's value and then the target's."""

    tags: tuple[str, str]  # language tags, as the user typed them
    encodings: tuple[str, str] = ("utf-8", "utf-8")
    #: Names or numbers that override the guess of where the sides are.
    columns: tuple[str, str] | None = None

    @cached_property
    def languages(self) -> tuple[Language, Language]:
        return get_language(self.tags[0]), get_language(self.tags[1])


class Entry(NamedTuple):
    line: int
    source: str
    target: str
    #: Why this is not a pair to use, such as "fuzzy". Empty if it is one.
    skipped: str = ""


@dataclass(frozen=True)
class Part:
    """A file, a pair of files or a sheet, whose entries are read as they are needed."""

    name: str  # what the entries' line numbers refer to
    sides: tuple[str, str]  # where each side was found, in words
    entries: Callable[[], Iterator[Entry]]
    #: Whether it holds something else, as a workbook's sheet of notes does, and is all skipped.
    set_aside: bool = False

    @cached_property
    def examples(self) -> tuple[list[str], list[str]]:
        """The sources and the targets of a few hundred pairs from near the start."""
        usable = (e for e in self.entries() if not e.skipped and (e.source + e.target).strip())
        entries = sample(head(usable))
        return [entry.source for entry in entries], [entry.target for entry in entries]
