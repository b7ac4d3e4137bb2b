"""Tokenised text, and word links in the Pharaoh format: `0-0 1-2`, source position first."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_ext.errors import InputError, counted
from fairseq_ext.formats.lines import read_aligned, read_lines
from fairseq_ext.formats.output import writing_text

Sentence = Sequence[str]
Links = list[tuple[int, int]]

MAX_WORDS = 1000

# What would be taken for a table's separator, a sentence marker, Moses's markup, or a byte-order
# mark once it begins a row.
_ESCAPES = {"|": "&#124;", "<": "&lt;", ">": "&gt;", "[": "&#91;", "]": "&#93;", "\ufeff": ""}
_RESERVED = re.compile(r"[|<>\[\]\ufeff]")
_TOKEN = re.compile(r"[^\x00-\x20]+")
_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


def split_tokens(line: str) -> list[str]:
    """Escape a line and split it, as Moses does, at ASCII spaces and control characters only."""
    return _TOKEN.findall(_RESERVED.sub(lambda found: _ESCAPES[found[0]], line))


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


def read_links(path: Path, sources: Sequence[Sentence], targets: Sequence[Sentence]) -> list[Links]:
    lines = read_lines(path)
    if any(sources[len(lines) :]) or any(map(str.strip, lines[len(sources) :])):
        found, pairs = counted(len(lines), "line"), counted(len(sources), "sentence pair")
        raise InputError(f"{path} has {found} for {pairs}")
    lines += [""] * (len(sources) - len(lines))
    return [
        _parse_links(line, len(source), len(target), f"{path}:{number}")
        for number, (line, source, target) in enumerate(
            zip(lines, sources, targets, strict=False), 1
        )
    ]


def _parse_links(line: str, source_words: int, target_words: int, place: str) -> Links:
    links = set()
    for text in line.split():
        if not (found := _LINK.fullmatch(text)):
            raise InputError(f"{place}: {text[:40]!r} is not a link, such as 0-2")
        source, target = int(found[1]), int(found[2])
        if source >= source_words or target >= target_words:
            raise InputError(
                f"{place}: link {text} is out of range for {source_words} source and "
                f"{counted(target_words, 'target word')}, counted from 0"
            )
        links.add((source, target))
    return sorted(links)


def format_links(links: Links) -> str:
    return " ".join(f"{source}-{target}" for source, target in links)


def write_links(path: Path, links: Iterable[Links]) -> None:
    with writing_text(path) as file:
        file.writelines(f"{format_links(pairs)}\n" for pairs in links)
