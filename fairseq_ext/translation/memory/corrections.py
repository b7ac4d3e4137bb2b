"""Where corrections are kept, and how one reaches the disk before it is acknowledged."""

import codecs
import fcntl
import os
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.text.languages import Language
from fairseq_ext.translation.pairs import (
    from_cell,
    header,
    is_plain,
    read_own_rows,
    read_pairs,
    to_cell,
)


def companion(memory: Path, source: Language, target: Language) -> Path:
    """Name the file that holds the corrections to a memory that can't take them itself."""
    name = memory.name.replace(".", "_")  # or `.tmx` would seem to name the companion's format
    # Only traditional Mongolian is told by its script, so `mn` and `mn-Cyrl` share corrections.
    codes = (side.tag if side.script == "Mong" else side.code for side in (source, target))
    return memory.with_name(f"{name}.corrections.{'-'.join(codes)}.tsv")


class Corrections:
    """Appends corrections to a memory if it is a plain two-column TSV file, or is missing.

    Any other memory is never written to. Its corrections go into its `companion`.
    """

    def __init__(self, memory: Path, source: Language, target: Language, encoding: str) -> None:
        self._memory, self._languages, self._encoding = memory, (source, target), encoding
        self._choose_file()
        self._known = self._state()
        if self.path == memory:
            self._append("")  # A new memory gets its header at once.

    def add(self, source: str, target: str) -> None:
        """Return once the pair is on disk. Neither side may hold a tab or a line break."""
        if self._state() != self._known:  # Someone has saved it again, maybe in another layout.
            self._choose_file()
        self._append(f"{to_cell(source)}\t{to_cell(target)}")

    def _choose_file(self) -> None:
        beside = companion(self._memory, *self._languages)
        # A companion is read after its memory, so once there is one, later entries belong in it.
        for path in (beside,) if beside.exists() else (self._memory, beside):
            if self._takes_rows(path):
                self.path = path
                return
        raise InputError(
            f"can't add corrections to {beside}: it is no longer two plain columns of UTF-8"
        )

    def _takes_rows(self, path: Path) -> bool:
        """Whether a row `source<TAB>target` at the end of the file would be read as that pair."""
        if path.suffix.lower() != ".tsv":
            return False
        if not path.exists() or not path.stat().st_size:
            return True
        if not os.access(path, os.W_OK):
            return False
        if read_own_rows(path, *self._languages) is not None:
            return True
        if codecs.lookup(self._encoding).name != "utf-8":
            return False
        try:
            pairs = list(zip(*read_pairs(path, *self._languages, "utf-8"), strict=True))
        except InputError:
            return False
        rows = [row for row in read_lines(path) if row.strip()]
        if rows == [header(*self._languages)]:
            return True
        with path.open("rb") as stream:
            ends_in_lf = b"\r" not in stream.readline().rstrip(b"\r\n")
        last = tuple(map(from_cell, rows[-1].split("\t")))
        return ends_in_lf and all(map(is_plain, rows)) and pairs[-1:] == [last]

    def _append(self, row: str) -> None:
        with self.path.open("a+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # Another server may share the file.
            size = file.seek(0, os.SEEK_END)
            end = "\r\n" if b"\r\n" in os.pread(file.fileno(), 1 << 16, 0) else "\n"
            text = row and row + end
            if not size:
                # Excel reads a file as UTF-8 only if it starts with a byte-order mark.
                text = f"\ufeff{header(*self._languages)}\n{text}"
            elif row and os.pread(file.fileno(), 1, size - 1) != b"\n":
                text = end + text
            data = text.encode()
            try:
                while data:
                    data = data[file.write(data) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)  # A full disk must not leave half a row.
                raise
            self._known = self._state()
        if not size:
            _sync_folder(self.path.parent)

    def _state(self) -> tuple[int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns


def _sync_folder(folder: Path) -> None:
    """Make a new file's name as durable as its content."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
