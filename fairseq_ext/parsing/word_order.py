"""Rewrites an English treebank to look like another language's, before it is encoded.

A parser learns where heads lie at least as well as it learns what words mean, so one trained
on `red car` misreads Thai's `car red`.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator

from fairseq_ext.formats.conllu import Sentence
from fairseq_ext.text.trees import Tree

_AFTER_THAI_NOUNS = {"acl", "amod", "compound", "det", "nmod"}
_NOT_IN_THAI = {"a", "an", "the", "'s", ".", ","}


def _like_thai(sentence: Sentence, rng: random.Random) -> Tree:
    """Move modifiers behind what they modify, and drop articles, commas and full stops."""
    tree = sentence.tree
    children = defaultdict(list)
    for word, head in enumerate(tree.heads):
        children[head - 1].append(word)

    def follows(word: int, head: int) -> bool:
        relation = tree.labels[word].partition(":")[0]
        return (
            relation in _AFTER_THAI_NOUNS
            or (relation == "advmod" and sentence.tags[head] in ("ADJ", "ADV"))
            or (relation == "nummod" and rng.random() < 0.5)
        )

    def phrase(head: int) -> Iterator[int]:
        kept = [
            w for w in children[head] if children[w] or tree.words[w].lower() not in _NOT_IN_THAI
        ]
        moved = [word for word in kept if word < head and follows(word, head)]
        before = [word for word in kept if word < head and word not in moved]
        for word in [*before, head, *reversed(moved), *(word for word in kept if word > head)]:
            yield from [head] if word == head else phrase(word)

    order = list(phrase(tree.heads.index(0)))
    renumbered = {word + 1: place for place, word in enumerate(order, 1)} | {0: 0}
    return Tree(
        [tree.words[word] for word in order],
        [renumbered[tree.heads[word]] for word in order],
        [tree.labels[word] for word in order],
    )


#: By the language to imitate.
REWRITERS: dict[str, Callable[[Sentence, random.Random], Tree]] = {"th": _like_thai}
