"""SubRip and WebVTT subtitles. Only the lines of text in each cue are replaced."""

import re
from collections.abc import Iterator
from html import escape, unescape
from itertools import pairwise
from math import ceil

from fairseq_ext.errors import InputError
from fairseq_ext.formats.documents.base import Document, line_end, splice
from fairseq_ext.formats.documents.passages import Kind, Piece, Tag, has_letters
from fairseq_ext.formats.documents.wrapping import clauses, columns, ends_sentence, words, wrap

_TIMING = re.compile(r"\s*\d[\d:,.]*\s*-->\s*\d[\d:,.]*")
_LINE = re.compile(r"(?<![^\r\n])(?!(?<=\r)\n)[^\r\n]*")
_MARKUP = re.compile(r"(</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}|\{[A-Za-z]:[^{}]*\}|\\[Nh])")
_ELEMENT = re.compile(r"<(/?)([A-Za-z]+)")
# A tag that is closed at the end of one line and opened again on the next.
_REOPENED = re.compile(r"</([biu])>(\s*[\r\n]\s*)<\1>")
# A dash, a voice, a name in capitals, a sound or a song.
_NEW_TURN = re.compile(r"(?:<[^v<>][^<>]*>|\{[^{}]*\}|\s)*(?:[-–—－\[(（♪]|<v|>>|&gt;|[A-Z ]{2,}:)")
_WIDTH = 42  # columns: the usual limit for a line of subtitles


class SubRip(Document):
    def read(self) -> None:
        self._text = self.decode()
        self._places = []
        for lines in self._cues():
            for group in _sentences(lines):
                text = self._text[group[0].start() : group[-1].end()]
                self._places.append((group, self.add(self._pieces(_REOPENED.sub(r"\2", text)))))

    def _cues(self) -> Iterator[list[re.Match[str]]]:
        lines = list(_LINE.finditer(self._text))
        timings = [index for index, line in enumerate(lines) if _TIMING.match(line[0])]
        self._check(bool(timings))
        for start, end in pairwise([*timings, len(lines)]):
            yield self._text_of(lines[start + 1 : end])

    def _check(self, has_cues: bool) -> None:
        if self._text.strip() and not has_cues:
            raise InputError(
                f"{self.name} has no subtitles: no line is like 00:00:01,000 --> 00:00:02,000"
            )

    def _text_of(self, lines: list[re.Match[str]]) -> list[re.Match[str]]:
        """The lines between two timings, up to the next cue's number."""
        if not lines or lines[-1].end() == len(self._text):  # No cue follows.
            return lines
        last = max((n for n, line in enumerate(lines) if line[0].strip()), default=0)
        return lines[:last] if lines[last][0].strip().isdecimal() else lines

    def _pieces(self, text: str) -> Iterator[Piece]:
        for index, part in enumerate(_MARKUP.split(text)):
            if index % 2 == 0:
                yield self._unescape(part)
            elif element := _ELEMENT.match(part):
                yield Tag(Kind.CLOSE if element[1] else Kind.OPEN, part, element[2].lower())
            else:
                yield Tag(Kind.BREAK if part == r"\N" else Kind.ORDERED, part)

    def _unescape(self, text: str) -> str:
        return text

    def _escape(self, text: str) -> str:
        """SubRip has no escapes, so text that looks like markup gets full-width brackets."""
        return re.sub(r"<(?=/?[A-Za-z])|\{(?=\\|[A-Za-z]:)|(?<=--)>", _widen, text)

    def write(self) -> bytes:
        return self.encode(splice(self._text, self._edits()))

    def _edits(self) -> Iterator[tuple[int, int, str]]:
        end = line_end(self._text)
        for lines, passage in self._places:
            if passage.is_changed:
                rows = (
                    "".join(p.value if isinstance(p, Tag) else self._escape(p) for p in row)
                    for row in _balance(passage.translation, len(lines))
                )
                yield lines[0].start(), lines[-1].end(), end.join(filter(str.strip, rows))


class WebVtt(SubRip):
    def _check(self, has_cues: bool) -> None:
        if not self._text.lstrip().startswith("WEBVTT"):
            super()._check(has_cues)

    def _text_of(self, lines: list[re.Match[str]]) -> list[re.Match[str]]:
        """The lines up to an empty one. Notes and the next cue's name come after that."""
        return lines[: next((n for n, line in enumerate(lines) if not line[0]), len(lines))]

    def _unescape(self, text: str) -> str:
        return unescape(text)

    def _escape(self, text: str) -> str:
        return escape(text, quote=False)

    def write(self) -> bytes:
        text = splice(self._text, self._edits())
        header = re.match(r"\s*WEBVTT[^\r\n]*(?:(?:\r\n?|\n)[^\r\n]+)*", text)
        if header and "-->" not in header[0]:
            labelled = re.sub(r"(?<=[\r\n]Language: )\S+", self.target.tag, header[0])
            text = labelled + text[header.end() :]
        return self.encode(text)


def _widen(bracket: re.Match[str]) -> str:
    return {"<": "＜", ">": "＞", "{": "｛"}[bracket[0]]


def _sentences(lines: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    """Groups a cue's lines, so that a sentence which was wrapped is in one group."""
    group: list[re.Match[str]] = []
    for line in lines:
        text = _MARKUP.sub("", line[0]).strip()
        # A number that fills a line belongs to the sentence around it.
        is_number = any(map(str.isdigit, text)) and (bool(group) or line is lines[0])
        is_text = is_number or has_letters([text])
        if group and (not is_text or _NEW_TURN.match(line[0])):
            yield group
            group = []
        if is_text:
            group.append(line)
            if ends_sentence(text) or text.endswith(("]", ")", "）", "♪")):
                yield group
                group = []
    if group:
        yield group


def _balance(pieces: list[Piece], most_lines: int) -> list[list[Piece]]:
    """Wraps a translation that is too wide into even lines, and no more than its source had."""
    total = _width(pieces)
    count = min(ceil(total / _WIDTH), most_lines)
    if count <= 1:
        return [pieces]
    even = ceil(total / count)
    for cut, widest in ((clauses, max(even, _WIDTH)), (words, total)):
        for limit in range(even, widest + 1, max(total // 100, 1)):
            rows = list(wrap(pieces, limit, cut))
            if len(rows) <= count and max(map(_width, rows)) <= limit:
                return rows
    return [pieces]


def _width(pieces: list[Piece]) -> int:
    return sum(columns(piece) for piece in pieces if isinstance(piece, str))
