"""Writes users' output files, gzipped on request, and keeps outputs off their own inputs."""

import gzip
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import is_gzip
from fairseq_ext.storage import MANIFEST, listed_files, replacing

_COMPRESSION = 4  # three times as fast as the default, and nearly as small


@contextmanager
def writing_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a file for writing. It appears once it is whole.

    A file that it replaces passes on its permissions, and a link to that file stays a link.
    """
    is_rewritten = path.is_file()
    with replacing(path.resolve() if is_rewritten else path) as partial, partial.open("wb") as file:
        if is_rewritten:
            shutil.copymode(path, partial)
        yield file


@contextmanager
def writing_text(path: Path) -> Iterator[TextIOWrapper]:
    """Open a text file for writing, as `writing_bytes` does.

    It is gzipped if its name ends in `.gz`, with no date inside, so that the same text gives the
    same bytes.
    """
    with writing_bytes(path) as file:
        stream = gzip.GzipFile("", "wb", _COMPRESSION, file, mtime=0) if is_gzip(path) else file
        with TextIOWrapper(stream, "utf-8", newline="\n") as text:
            yield text


def save_lines(path: Path, lines: Iterable[str]) -> None:
    with writing_text(path) as stream:
        stream.writelines(f"{line}\n" for line in lines)


def protect_inputs(out: Path, inputs: Iterable[Path | None]) -> None:
    """Raise if writing the folder `out` again would replace or delete one of `inputs`.

    An input is a file, a folder, or a prefix such as `data/train`.
    """
    if not (out / MANIFEST).is_file():
        return  # No file here is ours, and `writing_folder` replaces no others.
    replaced = {out.resolve(), *(out.resolve() / name for name in listed_files(out))}
    for path in filter(None, inputs):
        stem = path.name.lower().removesuffix(".") + "."
        prefixed = (file for file in path.parent.glob("*") if file.name.lower().startswith(stem))
        for file in [path] if path.is_file() else [path, *sorted(prefixed)]:
            if file.resolve() in replaced:
                raise InputError(
                    f"{file} is an input, and writing {out} would replace it; choose another --out"
                )
