"""Writing a large text file that may be asked for gzipped."""

import gzip
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path

from fairseq_ext.formats.lines import is_gzip
from fairseq_ext.storage import replacing

_COMPRESSION = 4  # three times as fast as the default, and nearly as small


@contextmanager
def writing_text(path: Path) -> Iterator[TextIOWrapper]:
    """The file appears once it is whole. It is gzipped if its name ends in `.gz`, with no date
    inside, so that the same text gives the same bytes."""
    with replacing(path) as partial, partial.open("wb") as file:
        stream = gzip.GzipFile("", "wb", _COMPRESSION, file, mtime=0) if is_gzip(path) else file
        with TextIOWrapper(stream, "utf-8", newline="\n") as text:
            yield text


def save_lines(path: Path, lines: Iterable[str]) -> None:
    with writing_text(path) as stream:
        stream.writelines(f"{line}\n" for line in lines)
