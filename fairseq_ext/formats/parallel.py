"""Reads parallel text in any of the forms that `--train`, `--valid` and `--test` take."""

import re
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.formats.corpora import two_files
from fairseq_ext.formats.corpora.base import Part, Request
from fairseq_ext.formats.corpora.checks import check_languages, check_order
from fairseq_ext.formats.lines import (
    MAX_TEXT_BYTES,
    MAX_TEXT_LINES,
    check_size,
    format_suffix,
    open_bytes,
    too_large,
)
from fairseq_ext.text.languages import Language

__all__ = ["Corpus", "check_languages", "check_order", "corpus_files", "open_corpus", "read_corpus"]

#: The modules of `formats.corpora`, each with its suffixes and a pattern for how its files begin.
#: A file that fits none is read as delimited text.
_FORMATS = {
    "spreadsheets": (".xlsx .xlsm .xls .ods", rb"PK\x03\x04"),
    "tmx": (".tmx", rb"(?s)\s*(<[?!].*)?<tmx\b"),
    "xliff": (".xlf .xliff .sdlxliff .mqxliff .mxliff", rb"(?s)\s*(<[?!].*)?<(\w+:)?xliff\b"),
    "po": (".po .pot", rb'(\s*#.*\n)*\s*msg(id|ctxt) "'),
    "json_lines": (".jsonl .ndjson .json", rb'\s*\{\s*"[^"]*"\s*:'),
}


@dataclass
class Corpus:
    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)


def open_corpus(path: Path, request: Request) -> list[Part]:
    """Find the sides in one file, or in the two that have `path` as their prefix."""
    if not path.is_file():
        return two_files.read(path, request)
    if request.encodings[0] != request.encodings[1]:
        # Two encodings are meant for pairs of files. One that holds both sides can have only one.
        request = Request(request.tags, columns=request.columns)
    return import_module(f"fairseq_ext.formats.corpora.{_format(path)}").read(path, request)


def read_corpus(
    path: Path, source: Language, target: Language, encoding: str = "utf-8", check: bool = True
) -> Corpus:
    """Read a corpus into memory. With `check`, refuse one that isn't text in the two languages."""
    for file in corpus_files(path, source, target):
        check_size(file, MAX_TEXT_BYTES)
    corpus = Corpus()
    for part in open_corpus(path, Request((source.tag, target.tag), (encoding, encoding))):
        for line, first, second, skipped in part.entries():
            if line > MAX_TEXT_LINES:
                raise too_large(path, MAX_TEXT_LINES, "lines")
            if not skipped:
                corpus.sources.append(first)
                corpus.targets.append(second)
        if check and not part.set_aside:
            check_languages(*part.examples, source, target, part.sides)
    return corpus


def corpus_files(path: Path, source: Language, target: Language) -> list[Path]:
    """The files that `read_corpus` reads: `path` itself, or the source's and the target's."""
    if path.is_file():
        return [path]
    return list(two_files.find_sides(path, Request((source.tag, target.tag))))


def _format(path: Path) -> str:
    for name, (suffixes, _) in _FORMATS.items():
        if format_suffix(path) in suffixes.split():
            return name
    with open_bytes(path) as stream:
        # Without byte-order marks and NULs, the ASCII of UTF-16 is recognised too.
        opening = stream.read(4096).lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")
    for name, (_, pattern) in _FORMATS.items():
        if re.match(pattern, opening):
            return name
    if re.match(rb"(?i)\s*<(\?xml|!doctype|html)", opening):
        raise InputError(f"{path} is XML or HTML, but neither TMX nor XLIFF")
    return "delimited"
