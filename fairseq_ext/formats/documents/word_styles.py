"""The properties of Word's runs and paragraphs that depend on the language of their text."""

from collections.abc import Iterator
from copy import deepcopy

import regex

from fairseq_ext.formats.documents.base import is_right_to_left
from fairseq_ext.formats.markup import Element, local_name
from fairseq_ext.text.languages import Language

# The schema fixes the order of properties, and Word refuses a file that breaks it.
_RUN_ORDER = (  # noqa: SIM905
    "rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint noProof "
    "snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u effect bdr shd "
    "fitText vertAlign rtl cs em lang"
).split()
_PARAGRAPH_ORDER = (  # noqa: SIM905
    "pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers pBdr "
    "shd tabs suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE "
    "autoSpaceDN bidi"
).split()
#: Word keeps a second set of these for complex scripts, which are Thai and Arabic here.
_COMPLEX_TWINS = {"b": "bCs", "i": "iCs", "sz": "szCs"}
#: Word starts a new run wherever one of these changes, though a reader sees no difference.
_INVISIBLE = {"cs", "kern", "lang", "noProof", "rtl", "spacing", "w"}
_LOCALES = {"zh": "zh-CN", "th": "th-TH", "ug": "ug-CN", "mn": "mn-MN", "mn-Cyrl": "mn-MN"}
_LOCALES |= {"mn-Mong": "mn-Mong-CN", "en": "en-US", "de": "de-DE"}
_LATIN = regex.compile(r"(\p{Latin}(?:[\p{Latin} -~]*[\p{Latin}0-9])?)")


def _is_complex(language: Language) -> bool:
    return is_right_to_left(language) or language.scripts == ("Thai",)


def namespace(element: Element) -> str:
    return element.tag[: element.tag.rfind("}") + 1]


def _remove(properties: Element, name: str) -> None:
    for old in properties.findall(namespace(properties) + name):
        properties.remove(old)


def _put(properties: Element, name: str, order: list[str], values: dict[str, str]) -> None:
    """Sets a property, in its place among the others."""
    space, earlier = namespace(properties), order[: order.index(name)]
    _remove(properties, name)
    places = [n for n, other in enumerate(properties, 1) if local_name(other) in earlier]
    properties.insert(max(places, default=0), properties.makeelement(space + name, values))


class Styler:
    """Carries formatting over from the source language to the target."""

    def __init__(self, source: Language, target: Language) -> None:
        self._from_complex, self._to_complex = _is_complex(source), _is_complex(target)
        self._from_right, self._to_right = is_right_to_left(source), is_right_to_left(target)
        self._locale = _LOCALES.get(target.tag, target.tag)
        self._slot = "eastAsia" if target.code in ("zh", "ja", "ko") else "val"
        self._slot = "bidi" if self._to_complex else self._slot
        self._ignored = _INVISIBLE | (set() if self._from_complex else {*_COMPLEX_TWINS.values()})

    def look(self, properties: Element | None) -> tuple[object, ...]:
        """A key that is the same for runs that look alike."""
        key = []
        for child in () if properties is None else properties:
            values = [item for item in sorted(child.items()) if not item[0].endswith("}hint")]
            name = local_name(child)
            if name not in self._ignored and (values or name != "rFonts"):
                key.append((name, *values))
        return tuple(key)

    def stretches(self, text: str) -> Iterator[tuple[str, bool]]:
        """Cuts a translation into runs, and says of each whether it is in a complex script."""
        for index, part in enumerate(_LATIN.split(text) if self._to_complex else [text]):
            if part:
                yield part, self._to_complex and index % 2 == 0

    def run_properties(self, run: Element, is_complex: bool) -> Element:
        """The properties for text that translates that of `run`."""
        space = namespace(run)
        found = run.find(space + "rPr")
        properties = run.makeelement(space + "rPr") if found is None else deepcopy(found)
        for name in ("rtl", "cs"):
            _remove(properties, name)
        self.carry_over(properties)
        if is_complex:
            _put(properties, "rtl" if self._to_right else "cs", _RUN_ORDER, {})
        _put(properties, "lang", _RUN_ORDER, {space + self._slot: self._locale})
        return properties

    def carry_over(self, properties: Element) -> None:
        """Gives the target's script the weight, slant and size that the source's script has."""
        if self._from_complex == self._to_complex:
            return
        for plain, twin in _COMPLEX_TWINS.items():
            origin, copy = (twin, plain) if self._from_complex else (plain, twin)
            if (given := properties.find(namespace(properties) + origin)) is not None:
                _put(properties, copy, _RUN_ORDER, dict(given.attrib))
            elif self._to_complex:  # Word leaves these behind when bold is switched off.
                _remove(properties, copy)

    def set_direction(self, paragraph: Element) -> None:
        if self._from_right == self._to_right:
            return
        space = namespace(paragraph)
        if paragraph.find(space + "pPr") is None:
            paragraph.insert(0, paragraph.makeelement(space + "pPr"))
        values = {} if self._to_right else {space + "val": "0"}
        _put(paragraph.find(space + "pPr"), "bidi", _PARAGRAPH_ORDER, values)
