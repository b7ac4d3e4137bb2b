"""Single files of our own: written whole or not at all, and read back."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fairseq_ext.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file, so it can't be replaced")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def copy_into(folder: Path, files: Iterable[Path]) -> None:
    for path in files:
        shutil.copyfile(path, folder / path.name)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(value, ensure_ascii=False, indent=2) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text("utf-8"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(f"{line}\n" for line in lines)


def read_entries(path: Path) -> list[str]:
    """Read back a list that `write_lines` wrote. Users' files go through `formats.lines`."""
    try:
        return path.read_bytes().decode().split("\n")[:-1]
    except UnicodeError as error:
        raise InputError(f"{path} is damaged: {error}") from None
