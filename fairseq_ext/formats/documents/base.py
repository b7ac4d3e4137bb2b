"""What every format's class shares."""

import codecs
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable

from fairseq_ext.formats.decoding import decode
from fairseq_ext.formats.documents.passages import Passage, Piece
from fairseq_ext.text.languages import Language

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16le",
    codecs.BOM_UTF16_BE: "utf-16be",
}
_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ur", "yi"}


def is_right_to_left(language: Language) -> bool:
    if language.scripts:
        return language.scripts[0] == "Arabic"
    return language.code in _RIGHT_TO_LEFT


def line_end(text: str) -> str:
    """The first line end of a text, or LF if it has none."""
    found = re.search("\r\n?|\n", text)
    return found[0] if found else "\n"


def declaring_utf8(text: str) -> str:
    """Changes the encoding that an XML declaration names, if the text begins with one."""
    return re.sub(r"""(?i)\A(<\?xml\s[^>]*encoding=["'])(?!utf-8)[^"']*""", r"\1UTF-8", text)


class Document(ABC):
    """A file that is read into lines of text, and written again with their translations."""

    #: Whether the file holds translations beside their sources.
    is_bilingual = False

    def __init__(
        self, content: bytes, name: str, languages: tuple[Language, Language], encoding: str
    ) -> None:
        self.content = content
        self.name = name
        self.source, self.target = languages
        self.encoding = encoding
        self._passages: list[Passage] = []
        #: The sources and translations in a bilingual file that someone has finished.
        self.finished: set[tuple[str, ...]] = set()
        self._mark = next(filter(content.startswith, _MARKS), b"")
        self.mark_encoding = _MARKS.get(self._mark, "utf-8")
        self.read()
        #: What there is to translate, in order, and each only once.
        self.lines = list(dict.fromkeys(line for each in self._passages for line in each.lines))

    def paragraphs(self) -> list[str]:
        """The plain text of each passage that has any, in order."""
        return list(filter(None, (passage.text for passage in self._passages)))

    def translated(self, translations: list[str]) -> bytes:
        """The file, given a translation of each of `lines`. Call it only once."""
        by_line = dict(zip(self.lines, translations, strict=True))
        for passage in self._passages:
            passage.fill(by_line)
        return self.write()

    @abstractmethod
    def read(self) -> None:
        """Parses `content`, and calls `add` for each passage."""

    @abstractmethod
    def write(self) -> bytes:
        """The file, with each passage's translation in place of its source."""

    def add(self, pieces: Iterable[Piece]) -> Passage:
        self._passages.append(Passage(pieces))
        return self._passages[-1]

    def decode(self) -> str:
        return decode(self.content, self.name, self.encoding)

    def encode(self, text: str) -> bytes:
        """Encodes as the source's byte-order mark says, or else in UTF-8, which holds any text."""
        return self._mark + text.encode(self.mark_encoding)


def splice(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Replaces ranges of a text, which are given in order and don't overlap."""
    parts: list[str] = []
    done = 0
    for start, end, replacement in edits:
        parts += text[done:start], replacement
        done = end
    return "".join(parts) + text[done:]
