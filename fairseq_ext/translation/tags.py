"""Places each pair of tags around the words that translate its content, keeping them nested."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from fairseq_ext.text.sentences import Range
from fairseq_ext.translation.attention import Links
from fairseq_ext.translation.line import Item, TagPair

_CERTAIN = 1000.0  # outweighs any amount of attention


class Stretch(NamedTuple):
    """A part of a line and its translation. A pair that covers some of it needs `links`."""

    source: Range
    target: Range
    links: Links | None = None


def place_tags(pairs: list[TagPair], stretches: list[Stretch]) -> list[tuple[int, Item]]:
    """Return every tag with its place in the translation, in the order to write them."""
    source_ends = [stretch.source[1] for stretch in stretches]
    placed: list[tuple[int, Item]] = []
    # Not recursive, because tags may be nested to any depth.
    waiting: list[tuple[Range, list[TagPair]] | tuple[int, Item]] = [
        ((0, stretches[-1].target[1]), pairs)
    ]
    while waiting:
        match waiting.pop():
            case (int(place), Item() as tag):
                placed.append((place, tag))
            case ((low, high), list(siblings)):
                words = [
                    list(_words(pair, stretches, bisect_right(source_ends, pair.start)))
                    for pair in siblings
                ]
                ranges = _share_out(words, low, high)
                for number in sorted(range(len(ranges)), key=ranges.__getitem__)[::-1]:
                    pair, (start, end) = siblings[number], ranges[number]
                    waiting += [(end, pair.closing), ((start, end), pair.children)]
                    waiting.append((start, pair.opening))
    return placed


def _words(pair: TagPair, stretches: list[Stretch], first: int) -> Iterator[tuple[Range, float]]:
    """Yield the words that might translate a pair's content, with a score above 0 if they do."""
    for number in range(first, len(stretches)):
        (start, end), target, links = stretches[number]
        if start >= pair.end:
            return
        if not links or (pair.start <= start and end <= pair.end):
            yield target, _CERTAIN
            continue
        scores = links.preference(pair.start - start, pair.end - start)
        for (left, right), score in zip(links.words, scores, strict=True):
            yield (target[0] + left, target[0] + right), score


def _share_out(siblings: list[list[tuple[Range, float]]], low: int, high: int) -> list[Range]:
    """Give each pair its best run of free words between `low` and `high`, the surest pair first."""
    ranges = [(high, high)] * len(siblings)
    taken: set[Range] = set()
    peaks = [max((score for _, score in words), default=0) for words in siblings]
    for number in sorted(range(len(siblings)), key=lambda number: -peaks[number]):
        words = [(word, s) for word, s in siblings[number] if low <= word[0] and word[1] <= high]
        run = _best_run([-math.inf if word in taken else score for word, score in words])
        if chosen := [word for word, _ in words[run]]:
            ranges[number] = chosen[0][0], chosen[-1][1]
            taken.update(chosen)
    return ranges


def _best_run(scores: list[float]) -> slice:
    """Find the run with the highest sum (Kadane's algorithm). It is empty only if all are -inf."""
    best, run, start, total = -math.inf, slice(0), 0, 0.0
    for end, score in enumerate(scores):
        if total <= 0:
            start, total = end, 0.0
        total += score
        if total > best:
            best, run = total, slice(start, end + 1)
    return run
