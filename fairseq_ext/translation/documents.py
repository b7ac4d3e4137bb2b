"""Translates a whole file, and changes nothing in it but the text."""

from collections.abc import Callable

from fairseq_ext.formats.documents.reading import read_document
from fairseq_ext.text.languages import Language


def translate_document(
    content: bytes,
    name: str,
    translate: Callable[[list[str]], list[str]],
    languages: tuple[Language, Language],
    encoding: str = "utf-8",
) -> bytes:
    """Translate the content of a file, whose format the suffix of its `name` gives.

    `translate` is called once, with lines whose markup is `<g id="1">…</g>` and `<x id="2"/>`.
    `encoding` is that of a text file with no byte-order mark; its translation is in UTF-8.
    """
    document = read_document(content, name, languages, encoding)
    return document.translated(translate(document.lines) if document.lines else [])
