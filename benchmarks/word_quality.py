"""Scores the words that an estimator marks against WMT's OK and BAD tags, as F1-mult.

usage: word_quality.py QE_MODEL SOURCES TRANSLATIONS TAGS

A token counts as marked if any of its letters is. Tags for the gaps between tokens are ignored.
"""

import re
import sys
from pathlib import Path

from sklearn.metrics import f1_score, matthews_corrcoef

from fairseq_ext.formats.lines import read_aligned
from fairseq_ext.quality.quality_estimator import QualityEstimator

sources, translations, tags = read_aligned(list(map(Path, sys.argv[2:])))
marked, wrong = [], []
reviews = QualityEstimator.load(sys.argv[1]).review(sources, translations)
for line, own, review in zip(translations, map(str.split, tags), reviews, strict=True):
    tokens = list(re.finditer(r"\S+", line))
    for token, tag in zip(tokens, own if len(own) == len(tokens) else own[1::2], strict=True):
        doubts = review["check"]
        marked.append(any(d["start"] < token.end() and token.start() < d["end"] for d in doubts))
        wrong.append(tag == "BAD")
ok, bad = f1_score(wrong, marked, average=None)
print(f"F1-mult {ok * bad:.3f} (OK {ok:.3f}, BAD {bad:.3f})")
print(f"MCC {matthews_corrcoef(wrong, marked):.3f}")
