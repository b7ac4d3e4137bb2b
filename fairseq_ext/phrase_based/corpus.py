"""Reads text that is already cut into tokens, escaped as Moses escapes it."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import read_aligned, read_lines

Sentence = Sequence[str]

MAX_WORDS = 1000

# What would be taken for a table's separator, a sentence marker, Moses's markup, or a byte-order
# mark once it begins a row.
_ESCAPES = {"|": "&#124;", "<": "&lt;", ">": "&gt;", "[": "&#91;", "]": "&#93;", "\ufeff": ""}
_RESERVED = re.compile(r"[|<>\[\]\ufeff]")
_TOKEN = re.compile(r"[^\x00-\x20]+")


def split_tokens(line: str) -> list[str]:
    """Escape a line and split it, as Moses does, at ASCII spaces and control characters only."""
    escaped = _RESERVED.sub(lambda found: _ESCAPES[found[0]], line)
    return list(map(sys.intern, _TOKEN.findall(escaped)))  # A corpus then holds each word once.


def to_sentences(lines: Iterable[str], name: object, first_line: int = 1) -> list[list[str]]:
    sentences = list(map(split_tokens, lines))
    for number, sentence in enumerate(sentences, first_line):
        if len(sentence) > MAX_WORDS:
            raise InputError(f"{name}:{number}: {len(sentence):,} words; at most {MAX_WORDS:,}")
    return sentences


def read_text(paths: Sequence[Path]) -> list[list[str]]:
    """Read the sentences of these files, without the blank ones."""
    lines = (line for path in paths for line in read_lines(path))
    if not (sentences := list(filter(None, map(split_tokens, lines)))):
        raise InputError(f"found no text in {', '.join(map(str, paths))}")
    return sentences


def read_pairs(source: Path, target: Path) -> tuple[list[list[str]], list[list[str]]]:
    sources, targets = read_aligned([source, target])
    sides = to_sentences(sources, source), to_sentences(targets, target)
    if not any(map(all, zip(*sides, strict=True))):
        raise InputError(f"{source} and {target} hold no pair of sentences")
    return sides
