"""Reads JSON Lines: an object on each line, whose keys name the two sides."""

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.formats.corpora import columns
from fairseq_ext.formats.corpora.base import Entry, Part, Request
from fairseq_ext.formats.lines import file_lines


def read(path: Path, request: Request) -> list[Part]:
    @lru_cache(1000)
    def find_keys(keys: tuple[str, ...]) -> list[str]:
        return [keys[place] for place in columns.by_name(keys, request, str(path)) or ()]

    def objects() -> Iterator[tuple[int, list[str], list[str | None]]]:
        for number, line in enumerate(file_lines(path, request.encodings[0]), 1):
            if not line.strip():
                continue
            record = _parse(line, f"{path}:{number}")
            if not (keys := find_keys(tuple(record))):
                first, second = request.columns or request.tags
                others = "" if request.columns else ', or "source" and "target"'
                raise InputError(
                    f'{path}:{number}: expected an object with the keys "{first}" and "{second}"'
                    + others
                )
            pair = [record[key] for key in keys]
            if not all(isinstance(side, str | None) for side in pair):
                raise InputError(f"{path}:{number}: both sides must be strings")
            yield number, keys, pair

    def entries() -> Iterator[Entry]:
        return (Entry(number, _text(pair[0]), _text(pair[1])) for number, _, pair in objects())

    keys = next((keys for _, keys, _ in objects()), request.tags)
    source, target = (f'the key "{key}" of {path}' for key in keys)
    return [Part(str(path), (source, target), entries)]


def _text(value: str | None) -> str:
    """Return a side without any half of a surrogate pair, which JSON can spell but UTF-8 can't."""
    return (value or "").encode(errors="ignore").decode()


def _parse(line: str, place: str) -> dict[str, str | None]:
    """Return a line's object, or the one under "translation", as Hugging Face data sets have it."""
    try:
        record = json.loads(line, strict=False, parse_int=str, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: expected one JSON object a line: {error}") from None
    if not isinstance(record, dict):
        return {}
    return record["translation"] if isinstance(record.get("translation"), dict) else record
