"""Reads XLIFF 1.2 and 2, segment by segment, without the translations that are unfinished."""

import re
from collections.abc import Iterator
from pathlib import Path

from fairseq_ext.formats.corpora.base import Part, Request
from fairseq_ext.formats.corpora.records import Record, read_bilingual
from fairseq_ext.formats.corpora.segments import segment_text, stream_elements
from fairseq_ext.formats.markup import Element

Segment = tuple[Element, Element | None, list[str]]  # source, target, the states that it is given

#: The states of XLIFF 1.2 and 2, of Trados and memoQ, and of what `translate` writes.
_UNFINISHED = re.compile(
    r"new|needs-.*|initial|Draft|Rejected.*|NotStarted|PartiallyEdited|MachineTranslated"
    r"|.*:needs-review"
)


def read(path: Path, request: Request) -> list[Part]:
    def records() -> Iterator[Record]:
        for unit in stream_elements(path, "trans-unit", "unit"):
            inherited = {
                name: value
                for element in [*reversed(list(unit.iterancestors())), unit]
                for name, value in element.items()
            }
            names = (
                inherited.get("source-language") or inherited.get("srcLang") or "source",
                inherited.get("target-language") or inherited.get("trgLang") or "target",
            )
            locked = "not for translation" if inherited.get("translate") == "no" else ""
            codes = {data.get("id"): data.text or "" for data in unit.iterfind("{*}originalData/*")}
            segments = _version_1(unit) if unit.tag.endswith("trans-unit") else _version_2(unit)
            for source, target, states in segments:
                texts = [segment_text(side, codes) for side in (source, target)]
                # Many tools begin by copying the source into the target.
                copied = "untranslated" if texts[0] == texts[1] and not any(states) else ""
                fuzzy = "fuzzy" if any(map(_UNFINISHED.fullmatch, states)) else ""
                yield Record(source.sourceline, names, texts, fuzzy or locked or copied)

    return [read_bilingual(str(path), records, request)]


def _version_1(unit: Element) -> Iterator[Segment]:
    source, target = unit.find("{*}source"), unit.find("{*}target")
    state = "" if target is None else target.get("state", "")
    if not state and target is not None:
        suggested = target.get("state-qualifier") in ("fuzzy-match", "mt-suggestion")
        by_approval = {"yes": "final", "no": "new"}.get(unit.get("approved"), "")
        state = "new" if suggested else by_approval
    states = [state, *(value for name, value in unit.items() if name.endswith("}status"))]
    trados = {seg.get("id"): seg.get("conf", "") for seg in unit.iterfind("{*}seg-defs/{*}seg")}
    sources, targets = (
        {mark.get("mid"): mark for mark in unit.iterfind(f"{{*}}{side}//{{*}}mrk[@mtype='seg']")}
        for side in ("seg-source", "target")
    )
    if sources and targets:
        for mid, mark in sources.items():
            yield mark, targets.get(mid), [*states, trados.get(mid, "")]
    elif source is not None:
        yield source, target, states


def _version_2(unit: Element) -> Iterator[Segment]:
    for segment in unit.iterchildren("{*}segment"):
        if (source := segment.find("{*}source")) is not None:
            states = [segment.get(name, "") for name in ("state", "subState")]
            yield source, segment.find("{*}target"), states
