"""Lines of text from files and streams. Only LF ends a line, so that a stray CR or
U+2028 can't shift one side of a corpus against the other."""

import codecs
import gzip
import zlib
from collections.abc import Iterable, Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path

from fairseq_ext.errors import InputError

MAX_LINE_CHARACTERS = 1_000_000
_BLOCK_BYTES = 1 << 17
_ENCODING_HINT = "save it as UTF-8, or give its --encoding where the command has that option"


def stream_lines(stream: BufferedIOBase, name: str, encoding: str = "utf-8") -> Iterator[list[str]]:
    """Yield lines in blocks, as soon as they arrive, without line ends or byte-order mark."""
    decoder = codecs.getincrementaldecoder(encoding)()
    done = 0
    unfinished = ""
    while True:
        data = stream.read1(_BLOCK_BYTES)
        try:
            text = unfinished + decoder.decode(data, final=not data)
        except UnicodeError as error:
            readable = b""
            if isinstance(error, UnicodeDecodeError):
                readable = error.object[: error.start]
            number = done + readable.decode(encoding, "replace").count("\n") + 1
            raise InputError(f"{name}:{number}: not {encoding} text; {_ENCODING_HINT}") from None
        if "\0" in text:
            number = done + text.count("\n", 0, text.index("\0")) + 1
            raise InputError(f"{name}:{number}: holds a NUL byte; {_ENCODING_HINT}")
        *lines, unfinished = text.split("\n")
        if len(lines[0] if lines else unfinished) > MAX_LINE_CHARACTERS:
            raise InputError(f"{name}:{done + 1}: line is over {MAX_LINE_CHARACTERS:,} characters")
        if not data and unfinished.lstrip("\ufeff"):
            lines.append(unfinished)
        if lines:
            yield [line.removeprefix("\ufeff").rstrip("\r") for line in lines]
            done += len(lines)
        if not data:
            return


def stream_file(path: Path, encoding: str = "utf-8") -> Iterator[list[str]]:
    """`stream_lines` for a file, gzipped if its name ends in `.gz`."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield from stream_lines(stream, str(path), encoding)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}") from None


def read_lines(path: Path, encoding: str = "utf-8") -> list[str]:
    lines = [line for block in stream_file(path, encoding) for line in block]
    if len(lines) == 1:  # No LF between lines: spreadsheets on a Mac end them with CR alone.
        return lines[0].split("\r")
    return lines


def match_lengths(files: dict[Path, list[str]]) -> None:
    """Raise unless the files have equally many lines, after dropping spare blank last lines."""
    shortest = min(map(len, files.values()))
    if any(line.strip() for lines in files.values() for line in lines[shortest:]):
        counts = ", ".join(f"{path} has {len(lines):,}" for path, lines in files.items())
        raise InputError(f"files must have the same number of lines, but {counts}")
    for lines in files.values():
        del lines[shortest:]


def read_aligned(paths: Sequence[Path], encoding: str = "utf-8") -> list[list[str]]:
    """The lines of files that belong together line by line."""
    files = {path: read_lines(path, encoding) for path in paths}
    match_lengths(files)
    return [files[path] for path in paths]


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(f"{line}\n" for line in lines)
