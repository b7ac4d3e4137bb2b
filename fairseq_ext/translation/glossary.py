"""Finds a glossary's terms in source text."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Self

import regex
from ahocorasick_rs import AhoCorasick, Implementation

from fairseq_ext.text.languages import Language
from fairseq_ext.text.languages.base import MARKS, UNSPACED_SCRIPTS
from fairseq_ext.translation.pairs import read_pairs

# Letters of these scripts may stand directly beside a word of any other.
_UNSPACED = UNSPACED_SCRIPTS + r"\p{Tibetan}"
_LETTER = rf"[[\p{{L}}\p{{N}}_]--[{_UNSPACED}]]"
#: Matches inside a character or a word. `3.5` and `can't` are words, but `cat's` holds `cat`.
_INSIDE_WORD = regex.compile(
    rf"""(?=[{MARKS}]) | (?<=[\u0e40-\u0e44])
       | (?<={_LETTER}[{MARKS}]{{0,4}}) (?={_LETTER} | ['’](?!s\b){_LETTER})
       | (?<={_LETTER}['’]) (?=(?:s|t|d|m|ll|re|ve)\b)
       | (?<=\d) (?=[.,]\d) | (?<=\d[.,]) (?=\d)""",
    regex.VERBOSE | regex.V1,
)
#: The smallest stretches of text that normalising changes independently of each other.
_UNIT = regex.compile(rf"\s+|\u0e40\u0e40|.[{MARKS}]*(?:(?<=\u0e4d[\u0e48-\u0e4b]*)\u0e32)?")
_SAME_APOSTROPHES = str.maketrans("’İ\u202f", "'I ")


class Match(NamedTuple):
    """A term's place in the text, and its required translation."""

    start: int
    end: int
    target: str


class Glossary:
    """Terms with their required translations. Of two entries for one term, the later wins."""

    def __init__(self, entries: Iterable[tuple[str, str]], source: Language) -> None:
        self._language = source
        self._normalize_unit = lru_cache(1 << 14)(source.normalize)
        spellings: dict[str, dict[str, str]] = {}
        for term, target in entries:
            if term := source.normalize(term):
                targets = spellings.setdefault(_fold(term), {})
                targets.pop(term, None)
                targets[term] = " ".join(target.splitlines()).replace("\t", " ")
        self._spellings = list(spellings.values())
        self._finder = AhoCorasick(
            spellings, store_patterns=False, implementation=Implementation.ContiguousNFA
        )

    @classmethod
    def load(
        cls,
        paths: Iterable[str | os.PathLike[str]],
        source: Language,
        target: Language,
        encoding: str = "utf-8",
    ) -> Self:
        """Read parallel text in any form, with a term in each row. Names and brands may be in any
        script, so the rows need not look like their languages."""
        files = (read_pairs(Path(path), source, target, encoding, check=False) for path in paths)
        return cls((entry for sides in files for entry in zip(*sides, strict=True)), source)

    def __len__(self) -> int:
        return sum(map(len, self._spellings))

    def find(self, text: str) -> list[Match]:
        """List the terms that are whole words of `text`, in order. Of two that overlap, the longer
        is kept. Offsets are into `text` as given, however it is spaced or encoded."""
        normal, starts, ends = self._normalize(text)
        found = self._finder.find_matches_as_indexes(_fold(normal), overlapping=True)
        if not found:
            return []
        inside = self._inside_words(normal)
        found = [each for each in found if each[1] not in inside and each[2] not in inside]
        found.sort(key=lambda each: (each[1] - each[2], each[1]))
        taken = bytearray(len(normal))
        matches = []
        for term, start, end in found:
            if (
                not any(taken[start:end])
                and not (_INSIDE_WORD.match(normal, start) or _INSIDE_WORD.match(normal, end))
                and (target := _choose(self._spellings[term], normal[start:end]))
            ):
                taken[start:end] = b"\1" * (end - start)
                matches.append(Match(starts[start], ends[end - 1], target))
        return sorted(matches)

    def _normalize(self, text: str) -> tuple[str, Sequence[int], Sequence[int]]:
        """Give normalised text, and where each of its characters starts and ends in `text`."""
        if self._language.normalize(text) == text:
            return text, range(len(text)), range(1, len(text) + 1)
        characters: list[str] = []
        starts, ends = [], []
        for unit in _UNIT.finditer(text):
            if not unit[0].isspace():
                normal = self._normalize_unit(unit[0])
            elif "\t" in unit[0] or "\n" in unit[0]:
                normal = "\t"  # No term reaches from one column or line into the next.
            else:
                normal = "" if characters[-1:] == [" "] else " "
            characters += normal
            starts += [unit.start()] * len(normal)
            ends += [unit.end()] * len(normal)
        return "".join(characters), starts, ends

    def _inside_words(self, text: str) -> set[int]:
        """Find the places that lie inside a word of a script without spaces."""
        inside: set[int] = set()
        if self._segmenter:
            runs, segment = self._segmenter
            for run in runs.finditer(text):
                boundaries = accumulate(map(len, segment(run[0])), initial=run.start())
                inside |= set(range(*run.span())).difference(boundaries)
        return inside

    @cached_property
    def _segmenter(self) -> tuple[regex.Pattern[str], Callable[[str], list[str]]] | None:
        if not (loaders := list(self._language.segmenters.values())):
            return None
        segment = loaders[0]()
        if self._language.code == "zh":
            # Left to guess at unknown words, jieba would join a name to the word beside it.
            segment = partial(segment, hmm=False)  # type: ignore[call-arg]
        return regex.compile(self._language.segmented_run), segment


def _fold(text: str) -> str:
    """Make spellings of a word equal, without changing any offset."""
    if "’" in text or "İ" in text or "\u202f" in text:
        text = text.translate(_SAME_APOSTROPHES)
    return text.lower()


def _choose(targets: dict[str, str], found: str) -> str | None:
    """Pick the entry for a term as the text spells it, from those that differ only in case.

    The capitals of a single word are kept, so that `US` and `May` don't match `us` and `may`.
    """
    if found in targets:
        return targets[found]
    for term, target in reversed(targets.items()):
        pairs = zip(term, found, strict=True)
        if " " in term or all(given.isupper() for wanted, given in pairs if wanted.isupper()):
            return target
    return None
