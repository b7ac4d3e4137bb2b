"""Finds the parts of one text in another that is spelt a little differently."""

from collections.abc import Iterable
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from fairseq_ext.text.sentences import Range


def locate(edges: Iterable[int], spelt: str, text: str) -> list[Range]:
    """Return the range of `text` for each part between the `edges` of `spelt`."""
    offsets = [0] * (len(spelt) + 1)
    plain = (one.lower()[: len(one)] for one in (spelt, text))
    for _, start, end, new_start, new_end in Levenshtein.opcodes(*plain).as_list():
        for step in range(end - start + 1):
            offsets[start + step] = new_start + (new_end - new_start) * step // max(end - start, 1)
    ends = [offsets[min(edge, len(spelt))] for edge in edges]
    return [(end - len(text[start:end].lstrip()), end) for start, end in pairwise(ends)]
