"""Notices a document among lines of input, which translating line by line would corrupt."""

import re
from io import BufferedIOBase

import webencodings

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import find_encoding

_HEAD_BYTES = 1 << 15
_TIMING = r"[ \t]*\d[\d:,.]+ *--> *\d[\d:,.]+.*\n"
# Each sign spans lines, or is the way that only such a file begins. One line that merely looks
# like a part of a document, such as a timing, a heading or a message in <html>, is no sign.
_SIGNS = {
    "a Word document or another archive (.docx)": r"\APK\x03\x04",
    "WebVTT subtitles (.vtt)": r"\A\s*WEBVTT( *\n|[ \t].*\n(.*\n)*?" + _TIMING + ")",
    "SRT subtitles (.srt)": (
        rf"\A\s*\d+ *\n{_TIMING}(.+\n){{1,4}} *\n"
        rf"|^{_TIMING}(.+\n){{1,4}}(\n+(\d+ *\n)?|\d+ *\n){_TIMING}"
    ),
    "a PO file (.po)": r'^msgid +".*\n(".*\n)*msg(str|id_plural) +"',
    "an XLIFF file (.xlf)": r"\A\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<xliff\s",
    "an HTML page (.html)": (
        r"\A\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*"
        r"(?i:<!doctype html[^>]*>\s*<|<(html|head|body)\b[^<>]*>( *\n|<head[\s>]|<meta\s))"
        r"|^[ \t]*(?i:<(?P<code>script|style|pre)\b[^<>]*> *\n(.*\n)*?.*</(?P=code)>)"
    ),
    "an XML file (XLIFF is .xlf)": r"\A\s*<\?xml\s[^>]*>\s*<",
    "a Markdown file (.md)": (
        r"\A---\n\w+:.*\n(.*\n)*?---$"
        r"|^ *(?P<fence>```|~~~)[\w +-]*\n(.*\n)*? *(?P=fence) *$"
        r"|^[^|\n]*\|.*+\n *\|? *:?-{3,}:? *\|[ :|-]*$"
    ),
}


class PlainLines(BufferedIOBase):
    """Passes a stream on as it arrives, and raises once its first 32 kB show a document."""

    def __init__(self, stream: BufferedIOBase, encoding: str) -> None:
        self._stream, self._encoding = stream, encoding
        self._head = b""

    def read1(self, size: int = -1, /) -> bytes:
        data = self._stream.read1(size)
        if data and len(self._head) < _HEAD_BYTES:
            self._head = (self._head + data)[:_HEAD_BYTES]
            self._check()
        return data

    def _check(self) -> None:
        text, _ = webencodings.decode(self._head, find_encoding(self._encoding))
        text = re.sub("\r\n?", "\n", text)
        for kind, sign in _SIGNS.items():
            if re.search(sign, text, re.MULTILINE):
                raise InputError(
                    f"this looks like {kind}, which would be corrupted line by line. "
                    "Give the file by name: fairseq-ext translate MODEL FILE --out PATH"
                )
