"""Reads a document in the format that its name says."""

from importlib import import_module
from pathlib import Path, PurePath

from fairseq_ext.errors import InputError, loading
from fairseq_ext.formats.documents.base import Document
from fairseq_ext.text.languages import Language

MAX_DOCUMENT_BYTES = 100_000_000

# Each format's module and class. A module is imported when needed, as its parser may be slow to.
_FORMATS = {
    ".txt": "plain.PlainText",
    ".srt": "subtitles.SubRip",
    ".vtt": "subtitles.WebVtt",
    **dict.fromkeys([".po", ".pot"], "po.Catalogue"),
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff", ".mqxliff"], "xliff.Xliff"),
    **dict.fromkeys([".md", ".markdown"], "markdown.Markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html.Html"),
    ".docx": "docx.Word",
}
SUFFIXES = tuple(_FORMATS)


def format_of(name: str) -> str:
    """Identifies a file's format by its suffix, in any letter case."""
    if (suffix := PurePath(name).suffix.lower()) not in _FORMATS:
        raise InputError(f"{name}: can only translate files that end in {', '.join(SUFFIXES)}")
    return _FORMATS[suffix]


def read_document(
    content: bytes, name: str, languages: tuple[Language, Language], encoding: str = "utf-8"
) -> Document:
    """Parses a file in the format that the suffix of its name says."""
    module, kind = format_of(name).split(".")
    if len(content) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{name} is over {MAX_DOCUMENT_BYTES:,} bytes, the limit for a document")
    reader = getattr(import_module(f"fairseq_ext.formats.documents.{module}"), kind)
    with loading(name):
        return reader(content, name, languages, encoding)


def load_document(path: Path, languages: tuple[Language, Language], encoding: str) -> Document:
    with path.open("rb") as file:
        return read_document(file.read(MAX_DOCUMENT_BYTES + 1), str(path), languages, encoding)
