"""XLIFF 1.2 and 2. Targets that exist are kept, and new ones are marked as needing review."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace

from lxml import etree

from fairseq_ext.errors import InputError
from fairseq_ext.formats.documents.base import Document, declaring_utf8, is_right_to_left, line_end
from fairseq_ext.formats.documents.messages import message_pieces, needs_label
from fairseq_ext.formats.documents.passages import Kind, Piece, Tag, partners
from fairseq_ext.formats.markup import XML_LANG, XML_SPACE, Element, local_name, parse_xml

#: Empty elements that stand for the two ends of some formatting.
_ENDS = {
    **dict.fromkeys(["bpt", "bx", "sc", "sm"], Kind.OPEN),
    **dict.fromkeys(["ept", "ex", "ec", "em"], Kind.CLOSE),
}
_PROLOGUE = re.compile(r"(<\?xml\s[^>]*\?>)?(\s*)")
_TO_REVIEW_1, _TO_REVIEW_2 = "needs-review-translation", "fairseq-ext:needs-review"
_TRADOS_SEGMENT = "{http://sdl.com/FileTypes/SdlXliff/1.0}seg"
_MEMOQ_STATUS, _MEMOQ_LOCK = "{MQXliff}status", "{MQXliff}locked"
_CONFIRMED = re.compile("Translated|Approved.*|.*Confirmed|Proofread")


@dataclass
class Segment:
    source: Element
    target: Element | None
    unit: Element
    #: The element that has its `state`.
    status: Element | None
    #: Trados keeps a segment's state in a record of its own.
    trados: Element | None = None

    @property
    def texts(self) -> tuple[str, str]:
        return _text(self.source), _text(self.target)

    @property
    def is_locked(self) -> bool:
        return _get(self.trados, "locked") == "true" or _get(self.unit, _MEMOQ_LOCK) == "locked"

    @property
    def is_confirmed(self) -> bool:
        level = _get(self.trados, "conf") or _get(self.unit, _MEMOQ_STATUS)
        return self.unit.get("approved") == "yes" or _CONFIRMED.fullmatch(level) is not None

    @property
    def is_finished(self) -> bool:
        if self.is_confirmed or self.target is None:
            return self.is_confirmed
        source, target = self.texts
        state = _get(self.status, "state")
        if state in ("", "initial"):  # Many tools begin with a copy of the source.
            return target not in ("", source)
        return bool(target or len(self.target)) and state not in ("new", "needs-translation")

    @property
    def is_draft(self) -> bool:
        """Whether it is still marked as a machine's translation is."""
        marks = _get(self.status, "state"), _get(self.status, "subState")
        return not self.is_confirmed and (_TO_REVIEW_1 in marks or _TO_REVIEW_2 in marks)


class Xliff(Document):
    is_bilingual = True

    def read(self) -> None:
        self._root = root = parse_xml(self.content, self.name)
        if local_name(root) != "xliff":
            raise InputError(f"{self.name} is not XLIFF: its root is <{local_name(root)}>")
        self._namespace = root.tag.removesuffix("xliff")
        self._is_version_2 = root.get("version", "1").startswith("2")
        self._entries = []
        unit = "segment" if self._is_version_2 else "trans-unit"
        label = "trgLang" if self._is_version_2 else "target-language"
        for file in [root] if self._is_version_2 else root.iter(self._namespace + "file"):
            units = filter(_is_translatable, file.iter(self._namespace + unit))
            segments = [segment for unit in units for segment in self._segments(unit)]
            done = [segment for segment in segments if segment.is_finished]
            self.finished |= {segment.texts for segment in done if not segment.is_draft}
            if needs_label(self, file.get(label, ""), bool(done)):
                file.set(label, self.target.tag)
            if self._is_version_2 and is_right_to_left(self.target):
                for inner in file.iter(self._namespace + "file"):
                    inner.set("trgDir", "rtl")
            self._entries += [
                (segment, file.get(label), self.add(_pieces(segment.source)))
                for segment in segments
                if not (segment.is_finished or segment.is_locked)
            ]

    def _segments(self, unit: Element) -> list[Segment]:
        """The segments of a unit: one, unless its source and target are both marked as several."""
        source, target = self._source(unit), unit.find(self._namespace + "target")
        if self._is_version_2:
            return [Segment(source, target, unit, unit)]
        sources, targets = _marks(source), _marks(target)
        if not sources or not sources.keys() <= targets.keys():
            return [Segment(source, target, unit, target)]
        records = {record.get("id"): record for record in unit.iter(_TRADOS_SEGMENT)}
        return [
            Segment(mark, targets[mid], unit, target, records.get(mid))
            for mid, mark in sources.items()
        ]

    def _source(self, unit: Element) -> Element:
        """The source that the target mirrors, which is the segmented one if there is one."""
        for name in ("seg-source", "source"):
            if (source := unit.find(self._namespace + name)) is not None:
                return source
        raise InputError(f"{self.name}:{unit.sourceline}: <{local_name(unit)}> has no <source>")

    def write(self) -> bytes:
        for segment, language, passage in self._entries:
            if segment.target is None:
                segment.target = self._add_target(segment.unit)
            segment.target[:], segment.target.text = [], None
            _fill(segment.target, passage.translation)
            whole = segment.unit.find(self._namespace + "target")
            if XML_LANG in whole.attrib:
                whole.set(XML_LANG, language)
            if self._is_version_2:
                segment.unit.attrib.update({"state": "translated", "subState": _TO_REVIEW_2})
            else:
                whole.set("state", _TO_REVIEW_1)
            if segment.trados is not None:
                segment.trados.attrib.update({"conf": "Draft", "origin": "mt"})
            if _MEMOQ_STATUS in segment.unit.attrib:
                segment.unit.set(_MEMOQ_STATUS, "MachineTranslated")
        return self._serialise()

    def _add_target(self, unit: Element) -> Element:
        source = self._source(unit)
        target = etree.SubElement(unit, self._namespace + "target")
        source.addnext(target)
        target.tail, source.tail = source.tail, unit.text
        if space := source.get(XML_SPACE):
            target.set(XML_SPACE, space)
        return target

    def _serialise(self) -> bytes:
        """Writes the tree with the source's declaration and line ends, which lxml forgets."""
        tree = self._root.getroottree()
        source = self.content.decode(self.mark_encoding, "replace").removeprefix("\ufeff")
        declaration, space = _PROLOGUE.match(source).groups("")  # type: ignore[union-attr]
        if not self._mark:
            declaration = declaring_utf8(declaration)
        body = etree.tostring(tree, encoding="unicode").replace("\n", line_end(source))
        return self.encode(declaration + space + body + source[len(source.rstrip()) :])


def _get(element: Element | None, name: str) -> str:
    return "" if element is None else element.get(name, "")


def _text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()


def _marks(side: Element | None) -> dict[str, Element]:
    found = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    return {mark.get("mid"): mark for mark in found}


def _is_translatable(unit: Element) -> bool:
    if unit.get("restype") == "x-gettext-domain-header":
        return False
    answers = (element.get("translate") for element in (unit, *unit.iterancestors()))
    return next(filter(None, answers), "yes") != "no"


def _pieces(source: Element) -> list[Piece]:
    """The content of a source as pieces.

    A tag's value is white space, an element to copy, or the start or end of one to fill.
    """
    pieces = list(_flatten(source))
    pairs = partners(pieces)
    for index, piece in enumerate(pieces):
        is_end = isinstance(piece, Tag) and etree.iselement(piece.value) and piece.name
        if isinstance(piece, Tag) and is_end and index not in pairs:
            pieces[index] = replace(piece, kind=Kind.ORDERED)
    return pieces


def _flatten(parent: Element) -> Iterator[Piece]:
    yield from message_pieces(parent.text or "")
    for element in parent:
        name = local_name(element)
        is_kept = element.get("mtype") == "protected" or element.get("translate") == "no"
        if name in ("g", "mrk", "pc") and not is_kept:
            is_segment = element.get("mtype") == "seg"
            yield Tag(Kind.BREAK if is_segment else Kind.OPEN, (element, "start"), element)
            yield from _flatten(element)
            yield Tag(Kind.BREAK if is_segment else Kind.CLOSE, (element, "end"), element)
        elif name in _ENDS:
            ids = map(element.get, ("rid", "startRef", "id"))
            yield Tag(_ENDS[name], element, next(filter(None, ids), "unnamed"))
        else:
            yield Tag(Kind.LONE, element)
        yield from message_pieces(element.tail or "")


def _fill(parent: Element, pieces: list[Piece]) -> None:
    for piece in pieces:
        value = piece if isinstance(piece, str) else piece.value
        if isinstance(value, str):
            if (last := next(parent.iterchildren(reversed=True), None)) is not None:
                last.tail = (last.tail or "") + value
            else:
                parent.text = (parent.text or "") + value
        elif not isinstance(value, tuple):
            copy = deepcopy(value)
            copy.tail = None
            parent.append(copy)
        elif value[1] == "start":
            parent = etree.SubElement(parent, value[0].tag, value[0].attrib)
        else:
            parent = parent.getparent()
