"""Judges a translated sentence without a reference: a confidence, and reasons for doubt."""

import math

from fairseq_ext.translation.review import Flag
from fairseq_ext.translation.sentence import Sentence

_SUSPECT_RATIO = 2.0
_SLACK = 5  # pieces added to both lengths, since short sentences vary most
_COST_OF_A_FLAG = 0.8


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


def confidence(sentence: Sentence, flags: list[Flag]) -> float:
    """The geometric mean of the pieces' probabilities, lowered for each flag."""
    pieces, log_probability, _ = sentence.hypothesis.found
    mean = math.exp(log_probability / (len(pieces) + 1)) if log_probability is not None else 0.5
    return round(mean * _COST_OF_A_FLAG ** len(flags), 4)
