"""Cuts text that has no spaces into words as a treebank does.

A dictionary keeps compounds whole, and Universal Dependencies splits most of them.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.metadata import distribution
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Self
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray

from fairseq_ext.formats.conllu import Sentence
from fairseq_ext.storage import read_entries
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.languages.base import CLUSTER
from fairseq_ext.text.trees import letters

_THAI_WORD = regex.compile(r"\p{Thai}{4,40}")
_CLUSTER = regex.compile(CLUSTER)
_LEAST_COUNT = 20  # in the corpus, of a part of a compound
_NOMINALISERS = "การ", "ความ"  # always words of their own in Universal Dependencies

_SLOTS = 1 << 18
_WINDOW = 3  # clusters on each side of a place


def split_compounds(words: Sequence[str]) -> list[str]:
    """Cut each Thai word into the likeliest run of words of the Thai National Corpus."""
    return [part for word in words for part in _parts(word)]


@lru_cache(1 << 16)
def _parts(word: str) -> tuple[str, ...]:
    if not _THAI_WORD.fullmatch(word):
        return (word,)
    costs = _thai_costs()
    best: dict[int, tuple[float, tuple[str, ...]]] = {0: (0.0, ())}
    for end in accumulate(map(len, _CLUSTER.findall(word))):
        if ways := [
            (cost + costs[word[start:end]], (*parts, word[start:end]))
            for start, (cost, parts) in best.items()
            if word[start:end] in costs
        ]:
            best[end] = min(ways)
    return best.get(len(word), (0, (word,)))[1]


@cache
def _thai_costs() -> dict[str, float]:
    path = distribution("pythainlp").locate_file("pythainlp/corpus/tnc_freq.txt")
    counts = {
        word: int(n) for word, n in (row.split("\t") for row in read_entries(Path(str(path))))
    }
    total = sum(counts.values())
    common = {word for word, count in counts.items() if count >= _LEAST_COUNT and len(word) > 1}
    nouns = {prefix + word for prefix in _NOMINALISERS for word in common}
    return {word: math.log(total / counts[word]) for word in common - nouns}


class LearntSegmenter:
    """Decides each place between two letters by logistic regression (Neubig et al., 2011).

    It sees the letters around the place, and the words that the dictionary finds there.
    """

    def __init__(self, rules: Rules, weights: NDArray[np.float32]) -> None:
        if weights.shape != (_SLOTS,):
            raise ValueError("the segmenter has the wrong number of weights")
        self._rules, self.weights = rules, weights

    @classmethod
    def learn(cls, treebank: Sequence[Sentence], rules: Rules) -> Self | None:
        """Learn from the treebank's tokens, unless they give nothing to tell apart."""
        from scipy.sparse import csr_array
        from sklearn.linear_model import LogisticRegression

        rows, labels = [], []
        for sentence in treebank:
            text = rules.normalize(sentence.text)
            ends = set(accumulate(len(letters(rules.normalize(t))) for t in sentence.tokens))
            for place, slots in _places(text, rules):
                rows.append(slots)
                labels.append(len(letters(text[:place])) in ends)
        if len(set(labels)) < 2:
            return None
        columns = np.array(rows, np.int32)
        starts = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32)
        features = csr_array((np.ones(columns.size), columns.ravel(), starts), (len(rows), _SLOTS))
        model = LogisticRegression(fit_intercept=False, max_iter=500)
        return cls(rules, model.fit(features, labels).coef_[0].astype(np.float32))

    def words(self, text: str) -> list[str]:
        """Cut a normalised line. A space always ends a word."""
        cuts = [p for p, slots in _places(text, self._rules) if self.weights[slots].sum() > 0]
        return [word for a, b in pairwise([0, *cuts, len(text)]) for word in text[a:b].split()]


def _places(text: str, rules: Rules) -> Iterator[tuple[int, list[int]]]:
    """Yield each place between two clusters that are no spaces, with its features' slots."""
    clusters = [""] * _WINDOW + _CLUSTER.findall(text) + [""] * _WINDOW
    whole = rules.words(text)
    views = [_neighbours(words) for words in (whole, split_compounds(whole))]
    place = done = 0  # in the text, and among its letters
    for n in range(_WINDOW + 1, len(clusters) - _WINDOW):
        place, done = place + len(clusters[n - 1]), done + len(letters(clusters[n - 1]))
        if " " in (clusters[n - 1][0], clusters[n][0]):
            continue
        names = [
            f"{start}{''.join(clusters[n + start : n + start + size])}"
            for size in (1, 2, 3)
            for start in range(-_WINDOW, _WINDOW - size + 1)
        ]
        (_, _, is_cut), (_, _, is_split) = found = [
            view[min(done, len(view) - 1)] for view in views
        ]
        names.append(f"{is_cut} {is_split}")
        for number, (before, after, is_end) in enumerate(found):
            sides = f"<{before}", f">{after}", f"{before} {after}", f"{len(before)} {len(after)}"
            names += [f"{number} {is_end} {side}" for side in sides]
        yield place, [crc32(name.encode()) % _SLOTS for name in names]


def _neighbours(words: Sequence[str]) -> list[tuple[str, str, bool]]:
    """For the place before each letter: the word or part of one on each side, and if one ends."""
    return [
        (word[:inside], word[inside:], False) if inside else (before, word, True)
        for before, word in pairwise(["", *words])
        for inside in range(len(word))
    ] or [("", "", True)]
