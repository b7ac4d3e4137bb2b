"""Scores how well sentences translate each other, by IBM Model 1 on sparse matrices.

A sentence is a row with a 1 for each of its stems. Stems are hashed to their columns, so there is
no vocabulary to hold, and a number or a name has the same column in both languages.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from fairseq_ext.corpus.indexed import IndexedText
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.languages.chinese import Chinese
from fairseq_ext.text.tokens import JOINER, SPACE

Bags = Any  # a `csr_array` of sentences × stems
Table = Any  # a `csr_array` of given stems × explained stems
Values = NDArray[np.floating[Any]]

_COLUMNS = 1 << 18
_STEM = regex.compile(r"\p{Han}|\p{Thai}+|^\P{Han}{1,4}")
_ITERATIONS = 2
_LEAST_PROBABILITY = 0.04
_EXPLAINED_SHARE = 0.8  # of a translation's common stems; the others come from the language alone
_RARE = 3  # A stem seen less often on both sides may be a name or number that is copied.


def bags_of_stems(rules: Rules, lines: list[str], words: IndexedText) -> Bags:
    """Return the stems of normalised lines, the same whatever tokens `rules` cut them into.

    A stem is a Chinese character, a Thai word, or the first four characters of another word.
    """
    usual = Rules(rules.lang, rules.language.default_granularity)
    segmenter = next(iter(rules.language.segmenters), None)
    has_usual_words = rules.granularity.startswith("word") and rules.segmenter in (None, segmenter)
    if rules.granularity == "char" or not (has_usual_words or isinstance(rules.language, Chinese)):
        words = IndexedText.of(list(map(usual.tokenizer.split, lines)))
    stems = words.subdivide(IndexedText.of(list(map(_stems, words.types))))
    columns = np.array([crc32(stem.encode()) % _COLUMNS for stem in stems.types], np.int32)
    starts = np.concatenate([[0], np.cumsum(stems.lengths)]).astype(np.int32)
    present = np.ones(len(stems.tokens), bool)
    bags = csr_array((present, columns[stems.tokens], starts), shape=(len(lines), _COLUMNS))
    bags.sum_duplicates()
    return bags


@lru_cache(1 << 17)
def _stems(word: str) -> list[str]:
    return _STEM.findall(word.strip(JOINER + SPACE).lower())


@dataclass(frozen=True)
class Lexicon:
    """One direction of the model: how the stems of one language explain those of the other."""

    table: Table  # p(explained | given), discounted where the given stem is rare
    unknown: Values  # for each given stem, the probability that the discount has taken
    counts: Values  # of the sentences with each explained stem
    share: Values  # of each explained stem among all

    @classmethod
    def learn_both(cls, sources: Bags, targets: Bags) -> tuple[Self, Self]:
        """Learn both directions, starting from the stems that meet more often than by chance."""
        sources, targets = sources.astype(np.float32), targets.astype(np.float32)
        meetings = (sources.T @ targets).tocoo()
        product = sources.sum(0)[meetings.row] * targets.sum(0)[meetings.col]
        cosines = meetings.data**2 / product
        likely = (meetings.data * sources.shape[0] > 1.3 * product) & (cosines > 0.0005)
        places = meetings.row[likely], meetings.col[likely]
        start = csr_array((cosines[likely], places), shape=meetings.shape)
        return cls._learn(sources, targets, start), cls._learn(targets, sources, start.T.tocsr())

    @classmethod
    def _learn(cls, given: Bags, explained: Bags, start: Table) -> Self:
        given_counts, counts = given.sum(0), explained.sum(0)
        share = (counts + 0.5) / max(counts.sum(), 1)
        table = _probabilities(start, _LEAST_PROBABILITY / 10)
        for _ in range(_ITERATIONS):
            # Each link gets its part of a stem's probability. Two NULL words compete with it.
            inverse = (given @ table).multiply(explained)
            inverse.data = 1 / (inverse.data + 2 * share[inverse.indices])
            table = _probabilities(table.multiply(given.T @ inverse), _LEAST_PROBABILITY / 4)
        unknown = 1 / (given_counts + 1)
        copied = ((given_counts < _RARE) & (counts < _RARE)).astype(np.float32) / 2
        table = diags_array(1 - unknown) @ _prune(table, _LEAST_PROBABILITY) + diags_array(copied)
        return cls(table.tocsr(), unknown, counts, share)

    def familiar(self, explained: Bags) -> Values:
        """Count the stems of each sentence that were seen often enough to have been learnt."""
        return explained @ (self.counts >= _RARE).astype(np.float32)

    def score(self, given: Bags, candidates: list[Bags]) -> Values:
        """Score several candidates for each given sentence: candidates × sentences.

        The score is log p(candidate | given) - log p(candidate). A stem that was seldom seen
        counts for little, so a pair of unknown words scores about 0.
        """
        sentences = given.shape[0]
        lengths = np.maximum(np.diff(given.indptr), 1)
        unknown = given @ self.unknown / lengths
        expected = (given @ self.table).multiply(sum(candidates[1:], candidates[0]))
        expected.sort_indices()
        scores = []
        for bags in candidates:
            found = expected.multiply(bags) + bags  # The 1 keeps an entry for every stem.
            rows, stems = np.repeat(np.arange(sentences), np.diff(found.indptr)), found.indices
            ratios = (found.data - 1) / (lengths[rows] * self.share[stems]) + unknown[rows]
            trust = _EXPLAINED_SHARE * (self.counts[stems] + 0.01) / (self.counts[stems] + 2)
            scores.append(np.bincount(rows, np.log1p(trust * (ratios - 1)), sentences))
        return np.array(scores)


def _probabilities(weights: Table, least: float) -> Table:
    return _prune((diags_array(1 / (weights.sum(1) + 1e-9)) @ weights).tocsr(), least)


def _prune(table: Table, least: float) -> Table:
    table.data[table.data < least] = 0
    table.eliminate_zeros()
    return table
