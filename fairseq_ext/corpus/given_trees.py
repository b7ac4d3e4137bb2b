"""A user's trees, matched to a corpus by their text, so that no cleaning can shift them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from fairseq_ext.errors import counted
from fairseq_ext.formats.conllu import read_conllu
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.trees import Tree, letters


class GivenTrees:
    def __init__(self, paths: Sequence[Path], rules: Rules, encoding: str) -> None:
        self._rules = rules
        self._files = " or ".join(map(str, paths))
        self._trees: dict[str, tuple[Tree, str]] = {}
        for path in paths:
            for sentence in read_conllu(path, encoding, most_words=math.inf):
                tree = sentence.written_tree
                # The words may still have the markers and escapes of `fairseq-ext segment`.
                plain = replace(tree, words=list(map(rules.tokenizer.join, tree.words)))
                for spelling in (tree, plain):
                    text = letters("".join(map(rules.normalize, spelling.words)))
                    self._trees.setdefault(text, (spelling, sentence.place))

    def find(self, line: str) -> Tree:
        """Return a normalised line's tree, or raise `LookupError` with a reason."""
        if letters(line) in self._trees:
            return self._trees[letters(line)][0]
        reason = f"this sentence has no tree in {self._files}"
        for closest in get_close_matches(letters(line), self._trees, 1, 0.7):
            tree, place = self._trees[closest]
            reason += (
                f". It has {counted(len(self._rules.words(line)), 'word')}; the closest tree, "
                f"at {place}, has {len(tree.words)}: {' '.join(tree.words)}"
            )
        raise LookupError(reason)
