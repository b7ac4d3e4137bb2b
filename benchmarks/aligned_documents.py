"""Documents with known sentence links, for measuring and fitting `fairseq-ext align`."""

import json
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq_ext.formats.lines import read_lines
from fairseq_ext.text.languages import get_language

Bead = tuple[tuple[int, ...], tuple[int, ...]]

NTREX = {"th": "ntrex-th-zh", "mn": "ntrex-mn-zh", "ug": "ntrex-zh-ug"}
PUBLISHED = {
    "MAC": ("align-mac-zh-en", "zh", "en"),
    "Text+Berg": ("align-textberg-de-fr", "de", "fr"),
}

# For each sentence of a parallel text: the chances of its being removed from one side, and of its
# being merged with the next on one side.
_REMOVED, _MERGED = 0.10, 0.20


@dataclass
class Document:
    languages: tuple[str, str]
    sides: tuple[list[str], list[str]]
    gold: list[Bead]


def parse_links(lines: Iterable[str]) -> list[Bead]:
    sides = (map(json.loads, line.split(":")) for line in lines)
    return [(tuple(source), tuple(target)) for source, target in sides]


def published(data: Path, name: str, split: str) -> list[Document]:
    folder, source, target = PUBLISHED[name]
    return [
        Document(
            (source, target),
            (
                read_lines(gold.with_suffix(f".{source}")),
                read_lines(gold.with_suffix(f".{target}")),
            ),
            parse_links(read_lines(gold)),
        )
        for gold in sorted((data / folder / split).glob("*.gold"))
    ]


def ntrex(data: Path, language: str, split: str) -> list[tuple[str, str]]:
    sides = (read_lines(data / NTREX[language] / f"{split}.{code}") for code in (language, "zh"))
    return list(zip(*sides, strict=True))


def damaged(
    pairs: Sequence[tuple[str, str]], languages: tuple[str, str], seed: int, merged: float = _MERGED
) -> Document:
    """Removes some sentences from one side or the other, and merges some into one line."""
    chance = random.Random(seed)
    document = Document(languages, ([], []), [])
    done = 0
    while done < len(pairs):
        draw, side, size = chance.random(), chance.randrange(2), 1
        if _REMOVED <= draw < _REMOVED + merged:
            size = chance.choice([2, 2, 2, 3])
        lines = [[pair[n].strip() for pair in pairs[done : done + size]] for n in range(2)]
        separator = get_language(languages[side]).sentence_separator
        lines[side] = [] if draw < _REMOVED else [separator.join(lines[side])]
        source, target = (
            tuple(range(len(old), len(old) + len(new)))
            for old, new in zip(document.sides, lines, strict=True)
        )
        document.gold.append((source, target))
        for old, new in zip(document.sides, lines, strict=True):
            old += new
        done += size
    return document


def paragraphs(document: Document, seed: int) -> tuple[list[str], list[str]]:
    """Running text, with about four beads in a paragraph. A third of the breaks are on one side
    only. A line without a final mark is a heading, and stands alone, except in Thai."""
    chance = random.Random(seed)
    languages = list(map(get_language, document.languages))
    texts = ["", ""]
    for bead in document.gold:
        breaks = chance.choices([(), (0, 1), (0,), (1,)], [70, 20, 5, 5])[0]
        for n, language in enumerate(languages):
            for line in (document.sides[n][number] for number in bead[n]):
                is_heading = language.code != "th" and line[-1].isalnum()
                texts[n] += line + ("\n" if is_heading else language.sentence_separator)
            texts[n] += "\n" * (n in breaks)
    source, target = ([x.strip() for x in text.split("\n") if x.strip()] for text in texts)
    return source, target


def strict_scores(
    gold: Sequence[Sequence[Bead]], found: Sequence[Sequence[Bead]]
) -> tuple[float, float, float]:
    """Precision, recall and F1 over all documents, as Vecalign and Bertalign count them: a bead is
    right only if it is exactly a gold one, and omissions count in precision but not in recall."""
    wanted, given = (
        {(number, bead) for number, beads in enumerate(documents) for bead in beads if any(bead)}
        for documents in (gold, found)
    )
    pairs = {item for item in wanted if all(item[1])}
    precision, recall = len(given & wanted) / len(given), len(given & pairs) / len(pairs)
    return precision, recall, 2 * precision * recall / (precision + recall or 1)
