"""Turns the bytes of a whole file into text."""

import webencodings

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import ENCODING_HINT, find_encoding


def decode(content: bytes, name: str, encoding: str = "utf-8") -> str:
    """Decodes as the byte-order mark says, which is dropped, or else as `encoding`."""
    try:
        text, _ = webencodings.decode(content, find_encoding(encoding), "strict")
    except UnicodeDecodeError as error:
        number = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{name}:{number}: not {encoding} text; {ENCODING_HINT}") from None
    except UnicodeError:
        raise InputError(f"{name}: not {encoding} text; {ENCODING_HINT}") from None
    if "\0" in text:
        number = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{name}:{number}: holds a NUL byte; {ENCODING_HINT}")
    return text
