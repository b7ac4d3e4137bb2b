"""Computes HTER and word tags from a post-edit. Letter case is ignored, as in WMT's labels."""

import math
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.lib_ter import translation_edit_rate

from fairseq_ext.quality.words import Words, lowered

TAGS = 3


def hter(translation: Words, post_edit: Words) -> float:
    """Count the edits for each word of the post-edit, capped at 1 (Snover et al., 2006)."""
    edits, length = translation_edit_rate(*lowered([translation, post_edit]))
    return min(edits / max(length, 1), 1.0)


def error_tags(translation: Words, post_edit: Words) -> list[tuple[bool, bool, bool]]:
    """Tag each word three times: changed or moved, gone, and now preceded by another word."""
    words, edited = lowered([translation, post_edit])
    blocks = SequenceMatcher(None, words, edited, autojunk=False).get_matching_blocks()
    in_place = {start + offset for start, _, size in blocks for offset in range(size)}
    kept, kept_pairs = set(edited), set(pairwise(["", *edited]))
    return [
        (place not in in_place, pair[1] not in kept, pair not in kept_pairs)
        for place, pair in enumerate(pairwise(["", *words]))
    ]


def f1_product(marked: NDArray[np.bool_], wrong: NDArray[np.bool_]) -> float:
    """Multiply the F1 scores of the wrong words and of the right ones: WMT's F1-mult."""
    kinds = (marked, wrong), (~marked, ~wrong)
    return math.prod(2 * (a & b).sum() / max(int(a.sum() + b.sum()), 1) for a, b in kinds)
