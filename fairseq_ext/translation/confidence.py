"""Judges a translated sentence without a reference: a confidence, and reasons for doubt."""

import math
from collections.abc import Sequence

from fairseq_ext.translation.review import Flag
from fairseq_ext.translation.sentence import Sentence

_SUSPECT_RATIO = 2.0
_SLACK = 5  # pieces added to both lengths, since short sentences vary most
_WITHOUT_PROBABILITIES = 0.5


def doubts(sentence: Sentence) -> list[Flag]:
    """Flag what is wrong with a sentence but can't be repaired."""
    hypothesis = sentence.hypothesis
    flags: list[Flag] = []
    if any(item.kind == "name" for item in sentence.items):
        flags.append("unknown_words")
    ratio = (len(hypothesis.found.pieces) + _SLACK) / (len(hypothesis.source) + _SLACK)
    if not 1 / _SUSPECT_RATIO <= ratio <= _SUSPECT_RATIO:
        flags.append("suspect_length")
    return flags


def confidence(sentences: Sequence[Sentence]) -> float:
    """Average the model's probability over the pieces that it wrote, geometrically."""
    found = [sentence.hypothesis.found for sentence in sentences]
    scores = [one.log_probability for one in found if one.log_probability is not None]
    if not scores:
        return _WITHOUT_PROBABILITIES if found else 1.0
    return round(math.exp(sum(scores) / max(sum(len(one.pieces) for one in found), 1)), 4)
