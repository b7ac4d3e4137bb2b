"""Stand-ins for a translator, for testing what is done around one."""

import re

from fairseq_ext.text.languages import get_language
from fairseq_ext.translation.documents import translate_document

TAG = re.compile(r'(</g>|<g id="\d+">|<x id="\d+"/>)')


def shout(line):
    """Changes every word, so that each passage is written anew, and keeps the tags."""
    return "".join(part if n % 2 else part.upper() for n, part in enumerate(TAG.split(line)))


def convert(content, name, engine=shout, direction="en-zh", encoding="utf-8"):
    """Translates text to text, or bytes to bytes. `engine` is a function of a line, or a dict."""
    change = engine.__getitem__ if isinstance(engine, dict) else engine
    languages = tuple(map(get_language, direction.split("-")))
    data = content.encode() if isinstance(content, str) else content
    result = translate_document(
        data, name, lambda lines: list(map(change, lines)), languages, encoding
    )
    return result.decode() if isinstance(content, str) else result


def lines_of(content, name, direction="en-zh"):
    """The lines that a translator is given for a document."""
    seen = []
    convert(content, name, lambda line: seen.append(line) or line, direction)
    return seen
