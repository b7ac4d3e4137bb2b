"""Reads lines of text from files and streams.

Only LF ends a line, so that a stray CR or U+2028 can't shift one side of a corpus.
"""

import codecs
import gzip
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import chain, islice
from pathlib import Path

import webencodings

from fairseq_ext.errors import InputError

MAX_LINE_CHARACTERS = 1_000_000
#: Of a file that is held in memory, after gunzip: text, and a table or language model.
MAX_TEXT_BYTES, MAX_MODEL_BYTES = 10**9, 4 * 10**9
MAX_TEXT_LINES = 20_000_000
_BLOCK_BYTES = 1 << 17
_ENCODING_HINT = "save it as UTF-8, or give its --encoding where the command has that option"


def find_encoding(name: str) -> webencodings.Encoding:
    """Look an encoding up by its name on the web (`windows-874`) or in Python (`cp874`).

    Raises `LookupError` unless it is a text encoding.
    """
    known = webencodings.lookup(name)
    if known and known.name != "replacement":
        return known
    "a".encode(name)  # This refuses codecs such as base64.
    return webencodings.Encoding(name, codecs.lookup(name))


def stream_lines(stream: BufferedIOBase, name: str, encoding: str = "utf-8") -> Iterator[list[str]]:
    """Yield lines in blocks, as soon as they arrive, without line ends or byte-order mark.

    All the lines before a faulty one are yielded before the error is raised.
    """
    done = 0
    unfinished = ""
    try:
        for text in decode_stream(stream, encoding):
            *lines, unfinished = (unfinished + text).split("\n")
            if len(lines[0] if lines else unfinished) > MAX_LINE_CHARACTERS:
                raise InputError(f"line is over {MAX_LINE_CHARACTERS:,} characters")
            if lines:
                yield [line.removeprefix("\ufeff").rstrip("\r") for line in lines]
                done += len(lines)
    except InputError as error:
        raise InputError(f"{name}:{done + 1}: {error}") from None
    if unfinished.lstrip("\ufeff"):
        yield [unfinished.removeprefix("\ufeff").rstrip("\r")]


def decode_stream(stream: BufferedIOBase, encoding: str) -> Iterator[str]:
    """Yield a stream's text up to its first fault. A byte-order mark overrides `encoding`."""
    data = stream.read1(_BLOCK_BYTES)
    _, found = webencodings.decode(data[:3], find_encoding(encoding), "ignore")
    decoder = found.codec_info.incrementaldecoder()
    while True:
        fault = ""
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeError as error:
            readable = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            text, _ = found.codec_info.decode(readable, "replace")
            fault = f"not {found.name} text"
        if "\0" in text:
            text, fault = text.partition("\0")[0], "holds a NUL byte"
        yield text
        if fault:
            raise InputError(f"{fault}; {_ENCODING_HINT}")
        if not data:
            return
        data = stream.read1(_BLOCK_BYTES)


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_suffix(path: Path) -> str:
    """Return the suffix that names a file's format, in lower case: `.csv` for `A.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[BufferedIOBase]:
    """Open a file, through gzip if its name ends in `.gz`."""
    try:
        with gzip.open(path) if is_gzip(path) else path.open("rb") as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}") from None


def stream_file(path: Path, encoding: str = "utf-8") -> Iterator[list[str]]:
    """Yield a file's lines in blocks, as `stream_lines` does."""
    with open_bytes(path) as stream:
        yield from stream_lines(stream, str(path), encoding)


def file_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Yield the lines of a file of any size."""
    lines = chain.from_iterable(stream_file(path, encoding))
    opening = list(islice(lines, 2))
    return chain(_split_at_cr(opening), lines)


def _split_at_cr(lines: list[str]) -> list[str]:
    """Split a file's only line at each CR, with which a Mac's spreadsheet ends its lines."""
    return lines[0].split("\r") if len(lines) == 1 else lines


def check_size(path: Path, limit: int) -> None:
    """Refuse a file too large to hold in memory. A gzipped one is measured unpacked."""
    size = path.stat().st_size
    if is_gzip(path) and path.is_file() and size <= limit:
        with open_bytes(path) as stream:
            size = 0
            while size <= limit and (block := stream.read(_BLOCK_BYTES)):
                size += len(block)
    if size > limit:
        raise too_large(path, limit, "bytes")


def too_large(path: Path, limit: int, unit: str) -> InputError:
    return InputError(f"{path} holds over {limit:,} {unit}, the limit for reading it into memory")


def read_lines(path: Path, encoding: str = "utf-8") -> list[str]:
    check_size(path, MAX_TEXT_BYTES)
    lines: list[str] = []
    characters = 0
    for block in stream_file(path, encoding):
        lines += block
        characters += sum(map(len, block))
        if characters > MAX_TEXT_BYTES:  # A pipe has no size to check beforehand.
            raise too_large(path, MAX_TEXT_BYTES, "bytes")
        if len(lines) > MAX_TEXT_LINES:
            raise too_large(path, MAX_TEXT_LINES, "lines")
    return _split_at_cr(lines)


def unequal_lengths(lengths: dict[Path, int]) -> InputError:
    counts = ", ".join(f"{path} has {length:,}" for path, length in lengths.items())
    return InputError(f"files must have the same number of lines, but {counts}")


def match_lengths(files: dict[Path, list[str]]) -> None:
    """Raise unless the files have equally many lines, after dropping spare blank last lines."""
    shortest = min(map(len, files.values()))
    if any(line.strip() for lines in files.values() for line in lines[shortest:]):
        raise unequal_lengths({path: len(lines) for path, lines in files.items()})
    for lines in files.values():
        del lines[shortest:]


def read_aligned(paths: Sequence[Path], encoding: str = "utf-8") -> list[list[str]]:
    """Read the lines of files that belong together line by line."""
    files = {path: read_lines(path, encoding) for path in paths}
    match_lengths(files)
    return [files[path] for path in paths]


def suffixed_files(prefix: Path) -> dict[Path, str]:
    """Return the files named `prefix.SUFFIX` in any case, each with its suffix in lower case.

    `.txt` and `.gz` may follow the suffix.
    """
    stem = prefix.name.lower().removesuffix(".") + "."
    found = {}
    for path in sorted(prefix.parent.glob("*")):
        name = path.name.lower()
        rest = name.removeprefix(stem).removesuffix(".gz").removesuffix(".txt")
        if name.startswith(stem) and "." not in rest and path.is_file():
            found[path] = rest
    as_typed = prefix.name.removesuffix(".") + "."
    exact = {rest for path, rest in found.items() if path.name.startswith(as_typed)}
    return {
        p: rest for p, rest in found.items() if p.name.startswith(as_typed) or rest not in exact
    }


def find_file(prefix: Path, suffix: str) -> Path:
    """Return `prefix.suffix`, or else the one file that spells it otherwise.

    With none, the path returned doesn't exist.
    """
    usual = prefix.parent / f"{prefix.name.removesuffix('.')}.{suffix}"
    if usual.is_file():
        return usual
    found = [path for path, rest in suffixed_files(prefix).items() if rest == suffix]
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} could both be the {suffix} file")
    return found[0] if found else usual
