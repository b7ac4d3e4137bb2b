"""Finds and removes the loops in which a model writes the same pieces again and again."""

import re
from collections.abc import Sequence
from dataclasses import replace

from fairseq_ext.translation.engines.base import Hypothesis

# One piece four times, a short phrase three times, or a longer one twice.
_LOOP = re.compile(r"(.)\1{3,}|(.{2,3}?)\2{2,}|(.{4,40}?)\3+", re.DOTALL)
_MOST_REPEATED_PIECES = 2  # in a translation too plain to search
_SEPARATORS = {",", "￭,", "，", "、", "▁"}  # that may stand between the repeats


def find_loop(hypothesis: Hypothesis) -> tuple[int, int] | None:
    """Locate the repeats of the first loop, in pieces, unless the source repeats itself too."""
    loop = _first_loop(hypothesis.found.pieces)
    return loop if loop and not _first_loop(hypothesis.source) else None


def without_loops(hypothesis: Hypothesis) -> Hypothesis:
    while loop := find_loop(hypothesis):
        start, end = loop
        pieces, _, attention = found = hypothesis.found
        found = found._replace(
            pieces=[*pieces[:start], *pieces[end:]],
            attention=[*attention[:start], *attention[end:]],
        )
        hypothesis = replace(hypothesis, found=found)
    return hypothesis


def _first_loop(pieces: Sequence[str]) -> tuple[int, int] | None:
    if len(pieces) - len(set(pieces)) <= _MOST_REPEATED_PIECES:
        return None
    # A character for each piece. Digits and marks repeat rightly, so no two of those are alike.
    codes: dict[str | int, str] = {}
    keys = (
        piece if any(map(str.isalpha, piece)) or piece in _SEPARATORS else n
        for n, piece in enumerate(pieces)
    )
    found = _LOOP.search("".join(codes.setdefault(key, chr(len(codes))) for key in keys))
    return (found.end(found.lastindex or 0), found.end()) if found else None
