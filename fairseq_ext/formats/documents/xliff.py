"""XLIFF 1.2 and 2. Targets that exist are kept, and new ones are marked as needing review."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

from lxml import etree

from fairseq_ext.errors import InputError
from fairseq_ext.formats.documents.base import Document, declaring_utf8, is_right_to_left, line_end
from fairseq_ext.formats.documents.messages import message_pieces, needs_label
from fairseq_ext.formats.documents.passages import Kind, Piece, Tag, partners
from fairseq_ext.formats.markup import XML_SPACE, Element, local_name, parse_xml

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
#: Empty elements that stand for the two ends of some formatting.
_ENDS = {
    **dict.fromkeys(["bpt", "bx", "sc", "sm"], Kind.OPEN),
    **dict.fromkeys(["ept", "ex", "ec", "em"], Kind.CLOSE),
}
_PROLOGUE = re.compile(r"(<\?xml\s[^>]*\?>)?(\s*)")


class Xliff(Document):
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
            units = list(filter(_is_translatable, file.iter(self._namespace + unit)))
            unfinished = [unit for unit in units if not self._is_finished(unit)]
            if needs_label(self, file.get(label, ""), len(unfinished) < len(units)):
                file.set(label, self.target.tag)
            if self._is_version_2 and is_right_to_left(self.target):
                for inner in file.iter(self._namespace + "file"):
                    inner.set("trgDir", "rtl")
            for element in unfinished:
                source = self._source(element)
                self._entries.append((element, file.get(label), self.add(_pieces(source))))

    def _source(self, unit: Element) -> Element:
        """The source that the target mirrors, which is the segmented one if there is one."""
        for name in ("seg-source", "source"):
            if (source := unit.find(self._namespace + name)) is not None:
                return source
        raise InputError(f"{self.name}:{unit.sourceline}: <{local_name(unit)}> has no <source>")

    def _is_finished(self, unit: Element) -> bool:
        target = unit.find(self._namespace + "target")
        if unit.get("approved") == "yes" or target is None:
            return unit.get("approved") == "yes"
        text = "".join(target.itertext()).strip()
        state = (unit if self._is_version_2 else target).get("state", "initial")
        if state == "initial":  # Many tools begin with a copy of the source.
            return text not in ("", "".join(self._source(unit).itertext()).strip())
        return bool(text or len(target)) and state not in ("new", "needs-translation")

    def write(self) -> bytes:
        for unit, language, passage in self._entries:
            target = self._empty_target(unit)
            _fill(target, passage.translation)
            if _LANGUAGE in target.attrib:
                target.set(_LANGUAGE, language)
            if self._is_version_2:
                unit.attrib.update({"state": "translated", "subState": "fairseq-ext:needs-review"})
            else:
                target.set("state", "needs-review-translation")
        return self._serialise()

    def _empty_target(self, unit: Element) -> Element:
        target = unit.find(self._namespace + "target")
        if target is None:
            source = self._source(unit)
            target = etree.SubElement(unit, self._namespace + "target")
            source.addnext(target)
            target.tail, source.tail = source.tail, unit.text
            if space := source.get(XML_SPACE):
                target.set(XML_SPACE, space)
        target[:] = []
        target.text = None
        return target

    def _serialise(self) -> bytes:
        """The parser forgets the declaration and the line ends, so they come from the source."""
        tree = self._root.getroottree()
        source = self.content.decode(self.mark_encoding, "replace").removeprefix("\ufeff")
        declaration, space = _PROLOGUE.match(source).groups("")  # type: ignore[union-attr]
        if not self._mark:
            declaration = declaring_utf8(declaration)
        body = etree.tostring(tree, encoding="unicode").replace("\n", line_end(source))
        return self.encode(declaration + space + body + source[len(source.rstrip()) :])


def _is_translatable(unit: Element) -> bool:
    if unit.get("restype") == "x-gettext-domain-header":
        return False
    answers = (element.get("translate") for element in (unit, *unit.iterancestors()))
    return next(filter(None, answers), "yes") != "no"


def _pieces(source: Element) -> list[Piece]:
    """A tag's value is white space, an element to copy, or the start or end of one to fill."""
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
