"""Reads TMX translation memories, of any version and with any number of languages."""

from collections.abc import Iterator
from pathlib import Path

from fairseq_ext.formats.corpora.base import Part, Request
from fairseq_ext.formats.corpora.records import Record, read_multilingual
from fairseq_ext.formats.corpora.segments import segment_text, stream_elements
from fairseq_ext.formats.markup import XML_LANG


def read(path: Path, request: Request) -> list[Part]:
    def records() -> Iterator[Record]:
        for unit in stream_elements(path, "tu"):
            variants = list(unit.iterchildren("{*}tuv"))
            names = tuple(variant.get(XML_LANG) or variant.get("lang", "") for variant in variants)
            texts = [segment_text(next(v.iterchildren("{*}seg"), None)) for v in variants]
            yield Record(unit.sourceline, names, texts)

    return [read_multilingual(str(path), records, request)]
