"""Parses XML that anyone may have written: no entity is resolved, and nothing is fetched."""

from io import BytesIO
from typing import Any

from lxml import etree

from fairseq_ext.errors import InputError

Element = Any  # lxml has no type information.
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def parse_xml(content: bytes, name: str) -> Element:
    """The root of a file, with its comments and white space. The file declares its encoding."""
    parser = etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, strip_cdata=False
    )
    try:
        return etree.parse(BytesIO(content), parser).getroot()
    except etree.XMLSyntaxError as error:
        raise InputError(f"{name}:{error.lineno}: not well-formed XML: {error.msg}") from None


def local_name(element: Element) -> str:
    """An element's name without its namespace. Comments and entities have an empty one."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""
