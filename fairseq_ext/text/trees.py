"""Dependency trees, and how a tree over words becomes one over a model's pieces."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.errors import counted
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.subwords import CONTINUES

#: `pieces × 2`: how far each piece is from the first piece of its own word, and from the
#: first piece of that word's head. (0, 0) is a word on its own, which suits the end of the
#: sentence and padding on either side.
Links = NDArray[np.int16]

#: In a data or model folder, names the parser for new text.
TREES_FILE = "trees.json"


@dataclass(frozen=True)
class Tree:
    words: list[str]
    heads: list[int]  # as in CoNLL-U: words count from 1, and the root's head is 0
    labels: list[str]


class TreeSource(Protocol):
    def words(self, text: str, rules: Rules) -> list[str]:
        """Cut a normalised line into the words to parse."""
        return rules.words(text)

    def parse(self, sentences: Sequence[list[str]]) -> list[Tree]:
        """A tree for each list of words."""

    def save(self, folder: Path) -> None:
        """Write `TREES_FILE`, and all that is needed to parse the same way again."""


def links_file(folder: Path, split: str) -> Path:
    return folder / f"{split}.trees.npy"


def depths(heads: Sequence[int]) -> list[int]:
    """Each word's distance from the root. Raises `ValueError` if `heads` is not a tree."""
    for word, head in enumerate(heads, 1):
        if not 0 <= head <= len(heads):
            raise ValueError(
                f"word {word} has head {head}, but the sentence has {counted(len(heads), 'word')}"
            )
    found = {0: -1}
    for word in range(1, len(heads) + 1):
        path = []
        while word not in found:
            path.append(word)
            if len(path) > len(heads):
                raise ValueError(f"the heads form a cycle through word {word}")
            word = heads[word - 1]
        found.update((below, found[word] + n) for n, below in enumerate(reversed(path), 1))
    return [found[word] for word in range(1, len(heads) + 1)]


def merge_words(tree: Tree, groups: Sequence[int]) -> tuple[list[int], list[str]]:
    """The heads and labels when word i becomes part of word `groups[i]`, counted from 0.

    A merged word hangs where its highest part did, which can't make a cycle.
    """
    depth = depths(tree.heads)
    highest: dict[int, int] = {}
    for word in sorted(range(len(depth)), key=depth.__getitem__):
        highest.setdefault(groups[word], word)
    arcs = [(tree.heads[word], tree.labels[word]) for _, word in sorted(highest.items())]
    return [head and groups[head - 1] + 1 for head, _ in arcs], [label for _, label in arcs]


def piece_links(heads: Sequence[int], pieces: Sequence[int]) -> Links:
    """For words of `pieces[i]` pieces each, and the end of the sentence. A root heads itself."""
    sizes = np.array([*pieces, 1])
    starts = sizes.cumsum() - sizes
    parents = [head - 1 if head else word for word, head in enumerate([*heads, 0])]
    firsts = np.stack([starts, starts[parents]], 1).repeat(sizes, 0)
    return (firsts - np.arange(len(firsts))[:, None]).astype(np.int16)


def fit_tree(tree: Tree, pieces: Sequence[str], rules: Rules) -> Links:
    """Lay a tree over the pieces that spell its words.

    Words that share a piece are merged. A space goes with the word after it.
    """
    word_ends = list(accumulate(len(letters(rules.normalize(word))) for word in tree.words))
    spelt = (rules.tokenizer.join(piece.removesuffix(CONTINUES)) for piece in pieces)
    cuts: dict[int, int] = {}  # after so many letters, so many pieces
    for count, end in enumerate(accumulate(len(letters(piece)) for piece in spelt), 1):
        cuts.setdefault(end, count)
    inner = sorted(end for end in cuts.keys() & word_ends if 0 < end < word_ends[-1])
    groups = np.searchsorted(inner, word_ends).tolist()
    sizes = np.diff([0, *(cuts[end] for end in inner), len(pieces)]).tolist()
    return piece_links(merge_words(tree, groups)[0], sizes)


def parse_pieces(
    source: TreeSource, sentences: Sequence[Sequence[str]], rules: Rules
) -> list[Links]:
    """Parse sentences from their pieces alone, so that training and translation agree."""
    words = {
        tuple(pieces): source.words(rules.join(" ".join(pieces)), rules) for pieces in sentences
    }
    parsed = {pieces: found for pieces, found in words.items() if found}
    trees = zip(parsed, source.parse(list(parsed.values())), strict=True)
    links = {pieces: fit_tree(tree, pieces, rules) for pieces, tree in trees}
    return [
        links.get(tuple(pieces), np.zeros((len(pieces) + 1, 2), np.int16)) for pieces in sentences
    ]


def letters(text: str) -> str:
    """What stays the same however the text is cut into words."""
    return "".join(text.split())
