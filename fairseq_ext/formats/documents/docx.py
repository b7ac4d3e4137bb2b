"""Word documents: the body with its tables and text boxes, headers, footers, notes and comments."""

import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from io import BytesIO
from zipfile import ZipFile, ZipInfo

from lxml import etree

from fairseq_ext.errors import InputError
from fairseq_ext.formats.archives import open_archive, read_member
from fairseq_ext.formats.documents.base import Document
from fairseq_ext.formats.documents.passages import Kind, Piece, Tag
from fairseq_ext.formats.documents.word_styles import Styler, namespace
from fairseq_ext.formats.documents.wrapping import soften_breaks
from fairseq_ext.formats.markup import XML_SPACE, Element, local_name, parse_xml

_PART = re.compile(r"wordprocessingml\.(document\.main|header|footer|\w+notes|comments|styles)\+")
_CONTAINERS = {"bdo", "customXml", "dir", "hyperlink", "ins", "moveTo", "sdt", "sdtContent"}
_CONTAINERS |= {"smartTag"}
_OBJECTS = {"fldSimple", "oMath", "sdt"}
#: Word works these out again.
_DROPPED = {"lastRenderedPageBreak", "proofErr", "softHyphen"}
_BREAKS = {"annotationRef", "br", "cr", "endnoteRef", "fldChar", "footnoteRef", "ptab", "tab"}


@dataclass
class _Format:
    """The text between a pair of tags with this value is formatted like `run`."""

    run: Element


@dataclass
class _InRun:
    """Something other than text in a run, such as a picture, a tab or a note's number."""

    element: Element
    run: Element


@dataclass
class _Edge:
    """The start or end of an element that holds runs, such as a hyperlink."""

    element: Element


class Word(Document):
    def read(self) -> None:
        if not self.content.startswith(b"PK"):
            raise InputError(f"{self.name} is not a DOCX file, or is protected by a password")
        self._archive = open_archive(self.content, self.name)
        self._styler = Styler(self.source, self.target)
        self._parts = {
            name: self._parse(name)
            for entry in self._parse("[Content_Types].xml")
            if _PART.search(entry.get("ContentType") or "")
            and (name := entry.get("PartName", "").lstrip("/")) in self._archive.namelist()
        }
        if not self._parts:
            raise InputError(f"{self.name} is not a DOCX file: it holds no Word document")
        self._paragraphs = []
        self._descriptions = []
        for root in self._parts.values():
            _forget_last_edit(root)
            for paragraph in root.iter(namespace(root) + "p"):
                pieces, usual = _without_usual_format(self._flatten(paragraph))
                self._paragraphs.append((paragraph, usual, self.add(soften_breaks(pieces))))
            for picture in root.iterfind(".//{*}docPr[@descr]"):
                self._descriptions.append((picture, self.add([picture.get("descr")])))

    def _parse(self, member: str) -> Element:
        return parse_xml(read_member(self._archive, member, self.name), f"{self.name}: {member}")

    def _flatten(self, parent: Element) -> list[Piece]:
        pieces: list[Piece] = []
        fields: list[int] = []  # where each unfinished field begins
        for child in filter(_is_content, parent):
            name = local_name(child)
            if name == "r":
                for element in filter(_is_content, child):
                    pieces += self._read_in_run(element, child)
                    if local_name(element) == "fldChar":
                        _gather_field(pieces, fields, element)
            elif name in _CONTAINERS and not _is_filled_by_word(child):
                pieces.append(Tag(Kind.OPEN, _Edge(child), child))
                pieces += self._flatten(child)
                pieces.append(Tag(Kind.CLOSE, _Edge(child), child))
            else:
                pieces.append(Tag(Kind.LONE if name in _OBJECTS else Kind.ORDERED, child))
        return pieces

    def _read_in_run(self, element: Element, run: Element) -> list[Piece]:
        name = local_name(element)
        if name in ("t", "noBreakHyphen"):
            text = "\u2011" if name == "noBreakHyphen" else element.text
            style, look = _Format(run), self._styler.look(run.find(namespace(run) + "rPr"))
            return [Tag(Kind.OPEN, style, look), text, Tag(Kind.CLOSE, style, look)] if text else []
        if name in _BREAKS:
            return [Tag(Kind.BREAK, _InRun(element, run), None if element.attrib else name)]
        floats = name == "AlternateContent" or element.find("{*}anchor") is not None
        is_aside = floats or name == "commentReference"
        return [Tag(Kind.ORDERED if is_aside else Kind.LONE, _InRun(element, run))]

    def write(self) -> bytes:
        for paragraph, usual, passage in self._paragraphs:
            self._styler.set_direction(paragraph)
            if passage.is_changed:
                self._fill(paragraph, usual, passage.translation)
        for root in self._parts.values():
            if local_name(root) == "styles":
                for properties in root.iter(namespace(root) + "rPr"):
                    self._styler.carry_over(properties)
        for picture, passage in self._descriptions:
            picture.set("descr", "".join(map(str, passage.translation)))
        output = BytesIO()
        with ZipFile(output, "w") as archive:
            for name in dict.fromkeys(self._archive.namelist()):
                if name in self._parts:
                    tree = self._parts[name].getroottree()
                    content = etree.tostring(tree, encoding="UTF-8", standalone=True)
                else:
                    content = read_member(self._archive, name, self.name)
                member = self._archive.getinfo(name)
                archive.writestr(ZipInfo(name, member.date_time), content, member.compress_type)
        return output.getvalue()

    def _fill(self, parent: Element, usual: Element, pieces: list[Piece]) -> None:
        """Replaces a paragraph's content. What isn't text is moved, as it may hold paragraphs."""
        _empty(parent)
        formats = [usual]
        for piece in _ungrouped(pieces):
            if isinstance(piece, str):
                for text, is_complex in self._styler.stretches(piece):
                    run = etree.SubElement(parent, usual.tag)
                    run.append(self._styler.run_properties(formats[-1], is_complex))
                    etree.SubElement(run, namespace(run) + "t", {XML_SPACE: "preserve"}).text = text
            elif isinstance(value := piece.value, _Format):
                formats = [*formats, value.run] if piece.kind is Kind.OPEN else formats[:-1]
            elif isinstance(value, _InRun):
                run = etree.SubElement(parent, value.run.tag, value.run.attrib)
                run.extend(map(deepcopy, value.run.findall(namespace(run) + "rPr")))
                run.append(value.element)
            elif not isinstance(value, _Edge):
                parent.append(value)
            elif piece.kind is Kind.OPEN:
                parent.append(value.element)
                _empty(parent := value.element)
            else:
                parent = parent.getparent()


def _forget_last_edit(root: Element) -> None:
    """Removes the bookmark that Word leaves where its user last typed, often inside a word."""
    space = namespace(root)
    for start in root.findall(f".//{space}bookmarkStart[@{space}name='_GoBack']"):
        end = start.getnext()
        if end is not None and end.get(space + "id") == start.get(space + "id"):
            start.getparent().remove(start)
            end.getparent().remove(end)


def _is_content(element: Element) -> bool:
    name = local_name(element)
    return not name.endswith("Pr") and name not in _DROPPED


def _empty(parent: Element) -> None:
    for child in list(parent):
        if not local_name(child).endswith("Pr"):
            parent.remove(child)


def _is_filled_by_word(element: Element) -> bool:
    """Whether this is a control whose text is a date, a choice or a property of the document."""
    kinds = {"checkbox", "citation", "comboBox", "dataBinding", "date", "dropDownList"}
    return not kinds.isdisjoint(map(local_name, element.iterfind("{*}sdtPr/*")))


def _gather_field(pieces: list[Piece], fields: list[int], mark: Element) -> None:
    """When a field ends, makes one tag of it, or a pair around the text of a link.

    A field that goes on in another paragraph, like a table of contents, stays as breaks.
    """
    kind = mark.get(namespace(mark) + "fldCharType")
    if kind == "begin":
        fields.append(len(pieces) - 1)
    elif kind == "end" and fields:
        start = fields.pop()
        field = pieces[start:]
        inner = [
            (index, piece.value.element)
            for index, piece in enumerate(field)
            if isinstance(piece, Tag) and isinstance(piece.value, _InRun)
        ]
        code = "".join(element.text or "" for _, element in inner)
        marks = [index for index, element in inner if element.tag == mark.tag]
        if len(marks) == 3 and code.split()[:1] == ["HYPERLINK"]:
            opening, text = field[: marks[1] + 1], field[marks[1] + 1 : -1]
            pieces[start:] = Tag(Kind.OPEN, opening, mark), *text, Tag(Kind.CLOSE, field[-1:], mark)
        else:
            pieces[start:] = [Tag(Kind.LONE, field)]


def _ungrouped(pieces: list[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        if isinstance(piece, Tag) and isinstance(piece.value, list):
            yield from _ungrouped(piece.value)
        else:
            yield piece


def _without_usual_format(pieces: list[Piece]) -> tuple[list[Piece], Element]:
    """Joins runs that look alike, and drops the tags of the look that most of the text has.

    Returns a run with that look too. The text of links has no say, as words may be added to it.
    """
    lengths: Counter[object] = Counter()
    runs: dict[object, Element] = {}
    kept: list[Piece] = []
    depth = 0
    for index, piece in enumerate(pieces):
        last = kept[-1] if kept else ""
        if isinstance(piece, Tag) and not isinstance(piece.value, _Format):
            depth += (piece.kind is Kind.OPEN) - (piece.kind is Kind.CLOSE)
        elif isinstance(piece, Tag) and piece.kind is Kind.OPEN:
            lengths[piece.name] += 0 if depth else len(str(pieces[index + 1]))
            runs.setdefault(piece.name, piece.value.run)
            if isinstance(last, Tag) and last.kind is Kind.CLOSE and last.name == piece.name:
                kept.pop()
                continue
        kept.append(piece)
    if not runs:
        return pieces, None
    usual = lengths.most_common(1)[0][0]
    return [p for p in kept if isinstance(p, str) or p.name != usual], runs[usual]
