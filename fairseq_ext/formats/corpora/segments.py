"""What TMX and XLIFF share: streaming their units, and giving inline markup to the text."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from lxml import etree

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import open_bytes
from fairseq_ext.formats.markup import Element, local_name

_TAGS = re.compile(r"(</?[A-Za-z][^<>]*>)+")
_PLACEHOLDER = re.compile(r"\{\{?\w+\}\}?|%(\d+\$|\(\w+\))?[a-z]|%\d")
_OPENING, _CLOSING = {"bpt", "bx", "sc"}, {"ept", "ex", "ec"}
_LONE = {"ph", "it", "ut", "x"}
_PAIRED = {"g", "pc", "hi"}


def stream_elements(path: Path, *names: str) -> Iterator[Element]:
    """Yield each element with one of these names, in any namespace, and then forget it.

    No entity is resolved and no DTD is loaded, so nothing else is read or fetched.
    """
    with open_bytes(path) as stream:
        try:
            for _, element in etree.iterparse(
                stream,
                tag=[f"{{*}}{name}" for name in names],
                resolve_entities=False,
                load_dtd=False,
                no_network=True,
                remove_comments=True,
                remove_pis=True,
            ):
                for entity in element.iter(etree.Entity):
                    raise InputError(
                        f"{path}:{element.sourceline}: entities such as {entity.text} are not "
                        "resolved; write the text itself"
                    )
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise InputError(
                f"{path}:{error.lineno or 1}: not well-formed XML: {error.msg}"
            ) from None


def segment_text(segment: Element | None, codes: Mapping[str, str] = {}) -> str:
    """Return a segment's text with its markup in a form that translation protects.

    That is the original code if it is a tag or a placeholder, and otherwise `<g id="1">…</g>` or
    `<x id="2"/>`. `codes` has the original codes that XLIFF 2 keeps outside the segment.
    """
    if segment is None:
        return ""
    inner = (_inline(child, codes) + (child.tail or "") for child in segment)
    return "".join([segment.text or "", *inner])


def _inline(element: Element, codes: Mapping[str, str]) -> str:
    name = local_name(element)
    if name == "cp":  # a character that XML can't hold
        return ""
    if name in _PAIRED:
        ends = [codes.get(element.get(f"dataRef{end}"), "") for end in ("Start", "End")]
        if not all(map(_TAGS.fullmatch, ends)):
            ends = [f'<g id="{_identifier(element)}">', "</g>"]
        return ends[0] + segment_text(element, codes) + ends[1]
    if name not in _OPENING | _CLOSING | _LONE:
        return segment_text(element, codes)  # an annotation, such as <mrk>
    code = (codes.get(element.get("dataRef")) or "".join(element.itertext())).strip()
    if _TAGS.fullmatch(code) or _PLACEHOLDER.fullmatch(code):
        return code
    if name in _LONE or not _has_partner(element):
        return f'<x id="{_identifier(element)}"/>'
    return f'<g id="{_identifier(element)}">' if name in _OPENING else "</g>"


def _identifier(element: Element) -> str:
    """Return a code's id. TMX's `x` comes first, as it is the same in both languages."""
    found = next(filter(None, map(element.get, ("x", "id", "startRef", "i"))), "1")
    return re.sub(r"[^\w.-]", "", found)


def _has_partner(element: Element) -> bool:
    """Whether the other end of a code is in the same segment."""

    def link(end: Element) -> str | None:
        return next(filter(None, map(end.get, ("i", "rid", "startRef", "id"))), None)

    closes = local_name(element) in _CLOSING
    return any(
        local_name(other) in (_OPENING if closes else _CLOSING) and link(other) == link(element)
        for other in element.itersiblings(preceding=closes)
    )
