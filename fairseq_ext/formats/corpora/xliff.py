"""Reads XLIFF 1.2 and 2, segment by segment, without the translations that are unfinished."""

from collections.abc import Iterator
from pathlib import Path

from fairseq_ext.formats.corpora.base import Part, Request
from fairseq_ext.formats.corpora.records import Record, read_bilingual
from fairseq_ext.formats.corpora.segments import segment_text, stream_elements
from fairseq_ext.formats.markup import Element

Segment = tuple[Element, Element | None, bool]  # source, target, whether it is fuzzy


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
            for source, target, fuzzy in segments:
                texts = [segment_text(side, codes) for side in (source, target)]
                yield Record(source.sourceline, names, texts, "fuzzy" if fuzzy else locked)

    return [read_bilingual(str(path), records, request)]


def _version_1(unit: Element) -> Iterator[Segment]:
    source, target = unit.find("{*}source"), unit.find("{*}target")
    state = "" if target is None else target.get("state", "")
    fuzzy = state == "new" or state.startswith("needs-")
    if not state and target is not None:
        suggested = target.get("state-qualifier") in ("fuzzy-match", "mt-suggestion")
        fuzzy = suggested or unit.get("approved") == "no"
    sources, targets = (
        {mark.get("mid"): mark for mark in unit.iterfind(f"{{*}}{side}//{{*}}mrk[@mtype='seg']")}
        for side in ("seg-source", "target")
    )
    if sources and targets:
        yield from ((mark, targets.get(mid), fuzzy) for mid, mark in sources.items())
    elif source is not None:
        yield source, target, fuzzy


def _version_2(unit: Element) -> Iterator[Segment]:
    for segment in unit.iterchildren("{*}segment"):
        if (source := segment.find("{*}source")) is not None:
            yield source, segment.find("{*}target"), segment.get("state") == "initial"
