"""The hybrid's phrase tables: smoothed scores, in arrays that load without parsing."""

from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from fairseq_ext.hybrid.corpus import AlignedCorpus, as_words
from fairseq_ext.phrase_based.compiled import Array, compiled
from fairseq_ext.phrase_based.extraction import LONGEST_PHRASE
from fairseq_ext.phrase_based.garbage import collector_paused
from fairseq_ext.phrase_based.options import spread
from fairseq_ext.phrase_based.tables import PhrasePairs

#: The columns of the scores in a table that is extracted from a corpus.
SCORES = (
    "p(source | target)", "lexical p(source | target)", "unlinked source words", "rare target",
    "p(target | source)", "lexical p(target | source)", "unlinked target words", "rare source",
    "rare pair",
)  # fmt: skip

_DISCOUNT = 0.8
_LONGEST_DOUBTFUL = 6  # words on both sides, of a pair that only one view has, and only once
_MOST_TRANSLATIONS = 30  # of a source phrase
_MERIT = np.array([1, 1, 0, 0, 3, 1, 0, 0, 0])  # the weights by which those are chosen
_ORIENTATION_PRIOR = 2.0  # occurrences that the corpus-wide distribution is worth


class PhraseTable(NamedTuple):
    """The pairs of the source phrase whose hash is `keys[k]` start at row `firsts[k]`."""

    keys: Array
    firsts: Array
    word_starts: Array  # where each pair's target begins in `words`
    words: Array
    scores: Array  # a row for each pair

    @classmethod
    def of(
        cls, keys: Array, words: Array, spans: Array, scores: Array, merit: Array
    ) -> tuple[Self, Array]:
        """Keep the best pairs of each source. Also returns their numbers, in the table's order."""
        order = np.lexsort([-merit, keys])
        ranks = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
        kept = order[ranks < _MOST_TRANSLATIONS]
        distinct, firsts = np.unique(keys[kept], return_index=True)
        word_starts, places = spread(*spans[kept].T)
        first, start, word = (
            part.astype(np.int32)
            for part in (np.append(firsts, len(kept)), word_starts, words[places])
        )
        return cls(distinct, first, start, word, scores[kept].astype(np.float16)), kept

    def find(self, keys: Array) -> tuple[Array, Array]:
        """Find the pairs of these source phrases. Returns each one's place in `keys`, and row."""
        first, last = (self.firsts[self.keys.searchsorted(keys, end)] for end in ("left", "right"))
        return np.arange(len(keys)).repeat(last - first), spread(first, last)[1]

    def targets(self, rows: Array) -> tuple[Array, Array]:
        """Return the length of each row's target, and all their words in turn."""
        firsts, places = spread(self.word_starts[rows], self.word_starts[rows + 1])
        return np.diff(firsts), self.words[places]

    def is_sound(self, columns: int, vocabulary: int) -> bool:
        """Whether its indices stay within its arrays. The search follows them unchecked."""
        rows = len(self.scores)
        return (
            [part.dtype for part in self] == [np.int64, *[np.int32] * 3, np.float16]
            and [part.shape for part in self]
            == [
                (len(self.keys),),
                (len(self.keys) + 1,),
                (rows + 1,),
                (len(self.words),),
                (rows, columns),
            ]
            and all(
                starts[0] == 0 and starts[-1] == end and (np.diff(starts) > 0).all()
                for starts, end in [(self.firsts, rows), (self.word_starts, len(self.words))]
            )
            and bool(((self.words >= 0) & (self.words < vocabulary)).all())
        )


@collector_paused()
def extract(corpus: AlignedCorpus) -> tuple[PhraseTable, Array]:
    """Extract the phrase table, and the logarithms of its orientations' probabilities.

    Those are `rows × directions × classes`, with a last row for any pair that the table lacks.
    """
    views, sides = len(corpus.views), (corpus.sources, corpus.targets)
    texts = [as_words(side) * views for side in sides]
    pairs = PhrasePairs(texts[0], texts[1], list(chain(*corpus.views)))
    sources, targets = (np.concatenate(side * views) for side in sides)
    sizes = np.diff(pairs.spans).sum(axis=(0, 2))
    useful = np.flatnonzero((pairs.counts[:, 2] >= min(views, 2)) | (sizes <= _LONGEST_DOUBTFUL))
    scores = _scores(pairs, views)[useful]
    keys = hashes(sources, *pairs.spans[0][useful].T)
    table, kept = PhraseTable.of(keys, targets, pairs.spans[1][useful], scores, scores @ _MERIT)
    counts = pairs.orientations(0, slice(0, len(pairs)))
    overall = counts.sum(axis=0) + 1.0
    overall /= overall.sum(axis=1, keepdims=True)
    smoothed = np.concatenate(
        [counts[useful[kept]] / views + _ORIENTATION_PRIOR * overall, [overall]]
    )
    return table, np.log(smoothed / smoothed.sum(axis=2, keepdims=True)).astype(np.float16)


def _scores(pairs: PhrasePairs, views: int) -> Array:
    """Score each pair. Kneser-Ney smoothing (Foster et al., 2006) distrusts the rare ones."""
    counts, columns = pairs.counts / views, []
    discounts = _DISCOUNT * counts[:, 2].clip(max=1)
    for side, (own, given) in enumerate([pairs.phrase_numbers, pairs.phrase_numbers[::-1]]):
        backoff = np.bincount(given, discounts)[given] * np.bincount(own)[own] / len(pairs)
        spans, unlinked = pairs.spans[side], np.append(0, np.cumsum(~pairs.linked[side]))
        columns += [
            np.log((counts[:, 2] - discounts + backoff) / counts[:, side]),
            np.log(pairs.lexicons[side].weights(spans).clip(min=1e-30)),
            unlinked[spans[:, 1]] - unlinked[spans[:, 0]],
            1 / counts[:, side].clip(min=1),
        ]
    return np.stack([*columns, 1 / np.sqrt(counts[:, 2])], axis=1, dtype=np.float32)


def spans_in(length: int) -> tuple[Array, Array]:
    """Return the start and stop of each span that could be a phrase, in that order."""
    starts, more = np.nonzero(np.add.outer(np.arange(length), np.arange(LONGEST_PHRASE)) < length)
    return starts, starts + more + 1


def hashes(words: Array, starts: Array, stops: Array) -> Array:
    """Hash the phrase at each span of `words` to 64 bits."""
    return _hashes(*(np.ascontiguousarray(part, np.int64) for part in (words, starts, stops)))


@compiled
def _hashes(words: Array, starts: Array, stops: Array) -> Array:
    found = np.zeros(len(starts), np.int64)
    for phrase in range(len(starts)):
        for place in range(starts[phrase], stops[phrase]):
            found[phrase] = (found[phrase] + words[place] + 1) * 0x2545F4914F6CDD1D
    return found
