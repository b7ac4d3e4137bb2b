"""Attachment scores of dependency trees, as in the CoNLL 2018 shared task."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from fairseq_ext.text.trees import Tree, letters

_Span = tuple[int, int]


@dataclass(frozen=True)
class Attachment:
    """F1 scores in percent, which are accuracies if the words were given. Punctuation counts."""

    words: float
    uas: float
    las: float  # on universal relations, so `nmod:poss` is `nmod`


def attachment_scores(gold: Sequence[Tree], found: Sequence[Tree]) -> Attachment:
    """Score trees against gold ones, matching words by the letters that they cover."""
    right = [0, 0, 0]
    for ours, theirs in zip(map(_arcs, found), map(_arcs, gold), strict=True):
        for depth in range(3):
            right[depth] += len(
                {arc[: depth + 1] for arc in ours} & {arc[: depth + 1] for arc in theirs}
            )
    words = sum(len(tree.words) for tree in [*gold, *found])
    return Attachment(*(200 * count / words for count in right))


def _arcs(tree: Tree) -> list[tuple[_Span, _Span, str]]:
    spans = list(pairwise([0, 0, *accumulate(len(letters(word)) for word in tree.words)]))
    return [
        (span, spans[head], label.partition(":")[0])
        for span, head, label in zip(spans[1:], tree.heads, tree.labels, strict=True)
    ]
