"""Decodes the files that name their own encoding, as web pages and gettext catalogues do."""

import re
from contextlib import suppress

from fairseq_ext.formats.decoding import decode
from fairseq_ext.formats.lines import find_encoding

_HEAD_BYTES = 1 << 14
_PO_CHARSET = r'(?i)(?<![^\r\n])("Content-Type:[^"]*charset=) *(?P<name>[\w-]+)'


def decode_declared(content: bytes, name: str, encoding: str, declaration: str) -> str:
    """Decodes as the group `name` of the pattern `declaration` says, unless the user has named an
    encoding. A file that is UTF-8 is read so, since editors leave old declarations in place."""
    found = re.search(declaration.encode(), content[:_HEAD_BYTES])
    if found and encoding == "utf-8" and content.decode(errors="ignore").encode() != content:
        with suppress(LookupError):  # A template says `CHARSET`.
            encoding = find_encoding(found["name"].decode()).name
    return decode(content, name, encoding)


def decode_catalogue(content: bytes, name: str, encoding: str) -> str:
    """The text of a PO file, with a header that now declares UTF-8."""
    text = decode_declared(content, name, encoding, _PO_CHARSET)
    return re.sub(_PO_CHARSET, r"\1UTF-8", text, count=1)
