"""Plain text: a line for each line, except in a paragraph that was wrapped to a width."""

import re
from collections.abc import Iterator
from itertools import pairwise, starmap

from fairseq_ext.formats.documents.base import Document, line_end, splice
from fairseq_ext.formats.documents.wrapping import columns, continues, ends_sentence, words, wrap

_LINE = re.compile(r"[^\r\n]+")
_MARGIN = re.compile(r"\s*(?:(?:[-*+•]|\(?\w{1,2}[.)]|\d+(?:\.\d+)+\.?) +)?")
_WIDTHS = range(50, 121)  # that people wrap text to
_FULL = 0.85  # of a paragraph's longest line


class PlainText(Document):
    def read(self) -> None:
        self._text = self.decode()
        self._places = []
        for paragraph in self._paragraphs():
            is_wrapped = _is_wrapped([line[0] for line in paragraph])
            for lines in [paragraph] if is_wrapped else ([line] for line in paragraph):
                start = lines[0].start() + (len(_margin(lines[0][0])) if is_wrapped else 0)
                passage = self.add([self._text[start : lines[-1].end()]])
                self._places.append((start, lines, passage))

    def _paragraphs(self) -> Iterator[list[re.Match[str]]]:
        """Runs of lines that end at a blank line, or where an item of a list begins."""
        paragraph: list[re.Match[str]] = []
        for line in _LINE.finditer(self._text):
            if line[0].isspace():
                continue
            gap = self._text[paragraph[-1].end() : line.start()] if paragraph else "\n"
            if paragraph and (gap not in ("\n", "\r\n", "\r") or _margin(line[0]).strip()):
                yield paragraph
                paragraph = []
            paragraph.append(line)
        yield paragraph

    def write(self) -> bytes:
        return self.encode(splice(self._text, self._edits()))

    def _edits(self) -> Iterator[tuple[int, int, str]]:
        end = line_end(self._text)
        for start, lines, passage in self._places:
            if not passage.is_changed:
                continue
            rows, indent = [passage.translation], _margin(lines[-1][0])
            if len(lines) > 1:
                width = max(columns(line[0]) for line in lines) - columns(indent)
                rows = list(wrap(passage.translation, width))
            texts = ("".join(map(str, row)) for row in rows)
            yield start, lines[-1].end(), (end + indent).join(texts)


def _margin(line: str) -> str:
    """A line's indentation and list mark."""
    return found[0] if (found := _MARGIN.match(line)) else ""


def _is_wrapped(lines: list[str]) -> bool:
    """Whether the lines are whole sentences that were cut to fit a width.

    They are if each plainly continues the last, or if the next word would hardly have fitted.
    A file with a sentence on each line doesn't look like that, with or without full stops.
    """
    if len(lines) < 2 or not ends_sentence(lines[-1]) or all(map(ends_sentence, lines)):
        return False
    if len(set(map(_margin, lines[1:]))) > 1 or any("\t" in line.strip() for line in lines):
        return False
    width = max(map(columns, lines))
    begins_sentence = lines[0].removeprefix(_margin(lines[0]))[:1].isupper()
    if begins_sentence and width <= _WIDTHS[-1] and all(starmap(continues, pairwise(lines))):
        return True
    return width in _WIDTHS and all(
        columns(f"{line} {words(following.lstrip())[0]}") > _FULL * width
        for line, following in pairwise(lines)
    )
