"""Scores the words that an estimator marks against WMT's OK and BAD tags, as F1-mult.

usage: word_quality.py QE_MODEL SOURCES TRANSLATIONS TAGS

A token counts as marked if any of its letters is. WMT20 also tags the gaps between tokens, and
scores both kinds together. For such tags there is a second row, in which no gap is marked.
"""

import re
import sys
from pathlib import Path

from sklearn.metrics import f1_score, matthews_corrcoef

from fairseq_ext.formats.lines import read_aligned
from fairseq_ext.quality.quality_estimator import QualityEstimator


def report(name: str, tags: list[str], marked: list[bool]) -> None:
    wrong = [tag == "BAD" for tag in tags]
    ok, bad = f1_score(wrong, marked, average=None)
    correlation = matthews_corrcoef(wrong, marked)
    print(f"{name}: F1-mult {ok * bad:.3f} (OK {ok:.3f}, BAD {bad:.3f}), MCC {correlation:.3f}")


def main() -> None:
    sources, translations, tags = read_aligned(list(map(Path, sys.argv[2:])))
    reviews = QualityEstimator.load(sys.argv[1]).review(sources, translations)
    marked, word_tags, gap_tags = [], [], []
    for line, own, review in zip(translations, map(str.split, tags), reviews, strict=True):
        tokens = [token.span() for token in re.finditer(r"\S+", line)]
        doubts = [(doubt["start"], doubt["end"]) for doubt in review["check"]]
        has_gaps = len(own) > len(tokens)
        for (start, end), tag in zip(tokens, own[1::2] if has_gaps else own, strict=True):
            marked.append(any(a < end and start < b for a, b in doubts))
            word_tags.append(tag)
        gap_tags += own[::2] if has_gaps else []
    report("words", word_tags, marked)
    if gap_tags:
        report("words and gaps", word_tags + gap_tags, marked + [False] * len(gap_tags))


if __name__ == "__main__":
    main()
