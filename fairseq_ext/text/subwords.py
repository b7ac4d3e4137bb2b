"""Byte-pair encoding (Sennrich et al., 2016) that never cuts a character from its marks.

Merges start from whole symbols rather than code points. Codes files are subword-nmt's;
they open with the merges that assemble those symbols, so that subword-nmt agrees.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.storage import read_entries, write_lines
from fairseq_ext.text.tokens import SYMBOL

Merge = tuple[str, str]

CONTINUES = "@@"
_END = "</w>"
_HEADER = "#version: 0.2"
# Merging is quadratic in a word's length; nothing this long is really one word.
_LONGEST_WORD = 200
# Rarer types barely move the counts, and would make learning slow on a large corpus.
_MOST_TYPES = 200_000


def default_merge_count(tokens: int) -> int:
    """Grows with the corpus as its vocabulary does: 3,200 merges for 160,000 tokens."""
    return min(round(8 * math.sqrt(tokens)), 32_000)


def learn_merges(word_counts: Counter[str], limit: int) -> list[Merge]:
    """Join the most frequent pair of neighbours `limit` times, or until none is seen twice."""
    common = word_counts.most_common(_MOST_TYPES)
    words = [_symbols(word)[:_LONGEST_WORD] for word, _ in common]
    merges = _assembling_merges({symbol for word in words for symbol in word})

    counts: Counter[Merge] = Counter()
    places: defaultdict[Merge, set[int]] = defaultdict(set)
    for index, word in enumerate(words):
        for pair in pairwise(word):
            counts[pair] += common[index][1]
            places[pair].add(index)
    queue = [(-count, pair) for pair, count in counts.items()]
    heapq.heapify(queue)

    wanted = len(merges) + limit
    while queue and len(merges) < wanted:
        negated, best = heapq.heappop(queue)
        if -negated != counts[best]:  # It has become rarer since it was queued.
            heapq.heappush(queue, (-counts[best], best))
            continue
        if counts[best] < 2:
            break
        merges.append(best)
        joined = "".join(best)
        created: set[Merge] = set()
        for index in places.pop(best):
            count = common[index][1]
            for pair in pairwise(words[index]):
                counts[pair] -= count
            words[index] = _merge(words[index], best)
            for pair in pairwise(words[index]):
                counts[pair] += count
                if joined in pair:
                    places[pair].add(index)
                    created.add(pair)
        for pair in created:
            heapq.heappush(queue, (-counts[pair], pair))
    return merges


class Subwords:
    """Cuts words into pieces. Given a vocabulary, it undoes merges that lead out of it."""

    def __init__(self, merges: list[Merge], vocabulary: Container[str] | None = None) -> None:
        self._ranks: Mapping[Merge, int] = {
            merge: rank for rank, merge in reversed(list(enumerate(merges)))
        }
        self._parts = {"".join(merge): merge for merge in reversed(merges)}
        self._vocabulary = vocabulary
        self.split = lru_cache(1 << 17)(self._split)

    def _split(self, word: str) -> list[str]:
        symbols = _symbols(word)
        return [
            piece
            for start in range(0, len(symbols), _LONGEST_WORD)
            for merged in self._apply(symbols[start : start + _LONGEST_WORD])
            for piece in self._known_pieces(merged)
        ]

    def _apply(self, symbols: list[str]) -> list[str]:
        while possible := [pair for pair in pairwise(symbols) if pair in self._ranks]:
            symbols = _merge(symbols, min(possible, key=self._ranks.__getitem__))
        return symbols

    def _known_pieces(self, merged: str) -> list[str]:
        text = merged.removesuffix(_END)
        piece = text + CONTINUES if text == merged else text
        if self._vocabulary is None or piece in self._vocabulary or SYMBOL.fullmatch(text):
            return [piece]
        return [known for part in self._parts[merged] for known in self._known_pieces(part)]


def join_pieces(pieces: str) -> str:
    """Undo BPE on a line of pieces, even one that a model ended in the middle of a word."""
    return pieces.replace(CONTINUES + " ", "").removesuffix(CONTINUES)


def write_codes(path: Path, merges: list[Merge]) -> None:
    write_lines(path, [_HEADER, *map(" ".join, merges)])


def read_codes(path: Path) -> list[Merge]:
    merges = []
    for number, line in enumerate(read_entries(path)[1:], 2):
        left, _, right = line.partition(" ")
        if not left or not right:
            raise InputError(f"{path}:{number}: a merge is two symbols with a space between")
        merges.append((left, right))
    return merges


def _symbols(word: str) -> list[str]:
    symbols: list[str] = SYMBOL.findall(word)
    symbols[-1] += _END
    return symbols


def _merge(symbols: list[str], pair: Merge) -> list[str]:
    left, right = pair
    merged: list[str] = []
    for symbol in symbols:
        if symbol == right and merged and merged[-1] == left:
            merged[-1] = left + right
        else:
            merged.append(symbol)
    return merged


def _assembling_merges(symbols: Iterable[str]) -> list[Merge]:
    """The merges that build each symbol from its code points, left to right."""
    merges: set[Merge] = set()
    for symbol in symbols:
        text = symbol.removesuffix(_END)
        merges.update((text[:cut], text[cut]) for cut in range(1, len(text) - 1))
        if len(text) > 1:
            merges.add((text[:-1], symbol[len(text) - 1 :]))
    return sorted(merges, key=lambda merge: (len(merge[0]), merge))
