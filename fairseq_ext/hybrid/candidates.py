"""Lists the ways to translate each span of a sentence, and gives each its features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairseq_ext.hybrid.context import NOTHING
from fairseq_ext.hybrid.corpus import numbered
from fairseq_ext.hybrid.dictionary import LISTED_SCORES, lookups
from fairseq_ext.hybrid.phrases import SCORES, PhraseTable, hashes, spans_in
from fairseq_ext.phrase_based.compiled import Array, compiled
from fairseq_ext.phrase_based.options import Candidates, spread
from fairseq_ext.text.codec import FIRST_TOKEN, STAND_INS, UNKNOWN, TextCodec

#: The columns of a candidate's features.
FEATURES = (
    *SCORES, *LISTED_SCORES, "listed source words", "listed with a suffix",
    "listed but extracted", "dropped", "guessed",
    "target in context", "source in context", "words", "phrases",
    # The last four again, times the logarithm of the sentence's length over a usual one. Labels
    # and long sentences, which a corpus often mixes, need different weights.
    "target in context, if long", "source in context, if long",
    "words, if long", "phrases, if long",
)  # fmt: skip

_USUAL_LENGTH = 20  # pieces
_GUESSES = 2  # for each source word
# The network knows only the corpus, so it has little say about a dictionary's entries.
_LEAST_PROBABILITIES = 1e-5, 0.03, 1e-5  # for each origin


class _Found(NamedTuple):
    """The candidates from one origin."""

    starts: Array
    stops: Array
    sizes: Array
    words: Array
    scores: Array  # the origin's own columns of the features
    rules: Array  # rows of the orientations


class Phrasebook:
    """Offers the corpus's phrases, the dictionaries' entries, and the network's guesses."""

    def __init__(
        self, codec: TextCodec, table: PhraseTable, orientations: Array, listed: PhraseTable
    ) -> None:
        self.table, self.orientations, self.listed = table, orientations, listed
        self._source = codec.source
        self._copies = np.full(FIRST_TOKEN + len(codec.source.vocabulary), UNKNOWN)
        self._copies[codec.source.numbers(STAND_INS)[:-1]] = codec.target.numbers(STAND_INS)[:-1]
        self._copies[UNKNOWN] = UNKNOWN

    def offer(self, pieces: Sequence[str], likely: Array) -> tuple[Array, Candidates]:
        """Return the chart of a sentence's spans, and their candidates.

        `likely` is the network's probability of each target word, for each source word.
        """
        sentence = numbered(self._source, pieces)
        extracted = self._extracted(sentence)
        origins = extracted, self._listed(pieces, extracted), self._guessed(sentence, likely)
        features = np.zeros((sum(len(found.starts) for found in origins), len(FEATURES)))
        row = column = 0
        for found in origins:
            rows, columns = found.scores.shape
            features[row : row + rows, column : column + columns] = found.scores
            row, column = row + rows, column + columns
        starts, stops, sizes, words, rules = (
            np.concatenate([found[part] for found in origins]) for part in (0, 1, 2, 3, 5)
        )
        word_starts = np.append(0, sizes.cumsum())
        floors = np.repeat(_LEAST_PROBABILITIES, [len(found.starts) for found in origins])
        features[:, -8:-6] = _in_context(likely, starts, stops, word_starts, words, floors)
        features[:, -6], features[:, -5] = sizes, 1
        features[:, -4:] = features[:, -8:-4] * np.log(len(sentence) / _USUAL_LENGTH)

        longest = (stops - starts).max()
        cells = starts * longest + stops - starts - 1
        order = cells.argsort(kind="stable")
        used, owners = np.unique(cells[order], return_inverse=True)
        chart = np.full((len(sentence), longest), -1)
        chart.flat[used] = np.arange(len(used))
        word_starts, places = spread(word_starts[order], word_starts[order + 1])
        reordering = self.orientations[rules[order]].astype(np.float32)
        return chart, Candidates(owners, word_starts, words[places], features[order], reordering)

    def lists(self, word: Sequence[str]) -> bool:
        """Whether a dictionary has an entry for all these pieces together."""
        keys, starts, stops, _ = lookups(self._source.rules, word)
        return len(self.listed.find(keys[stops - starts == len(word)])[1]) > 0

    def _extracted(self, sentence: Array) -> _Found:
        starts, stops = spans_in(len(sentence))
        spans, rows = self.table.find(hashes(sentence, starts, stops))
        return _Found(
            starts[spans], stops[spans], *self.table.targets(rows), self.table.scores[rows], rows
        )

    def _listed(self, pieces: Sequence[str], extracted: _Found) -> _Found:
        keys, starts, stops, cuts = lookups(
            self._source.rules, pieces if len(self.listed.keys) else []
        )
        found, rows = self.listed.find(keys)
        starts, stops = starts[found], stops[found]
        is_extracted = np.zeros((len(pieces), len(pieces) + 1))
        is_extracted[extracted.starts, extracted.stops] = 1
        in_place = stops - starts, np.sqrt(cuts[found]), is_extracted[starts, stops]
        scores = np.column_stack([self.listed.scores[rows], *in_place])
        return _Found(starts, stops, *self.listed.targets(rows), scores, np.full(len(rows), -1))

    def _guessed(self, sentence: Array, likely: Array) -> _Found:
        """List the one-word candidates that no table supplies.

        Each word may be dropped, or become one of its likeliest words. A stand-in is copied.
        """
        copies = self._copies[sentence, None]
        choices = np.column_stack([np.full(len(sentence), NOTHING), _likeliest(likely, _GUESSES)])
        places, columns = np.nonzero((copies == UNKNOWN) | (np.arange(1 + _GUESSES) == 0))
        words = np.where(copies == UNKNOWN, choices, copies)[places, columns].astype(np.int32)
        is_kept = words != NOTHING
        scores = np.column_stack([~is_kept, columns > 0])
        return _Found(places, places + 1, is_kept, words[is_kept], scores, np.full(len(places), -1))


@compiled
def _likeliest(likely: Array, count: int) -> Array:
    best = np.full((len(likely), count), FIRST_TOKEN)
    for row in range(len(likely)):
        values, least = np.zeros(count, np.float32), np.float32(0)
        for word in range(FIRST_TOKEN, likely.shape[1]):
            if likely[row, word] > least:
                rank = count - 1
                while rank and values[rank - 1] < likely[row, word]:
                    values[rank], best[row, rank] = values[rank - 1], best[row, rank - 1]
                    rank -= 1
                values[rank], best[row, rank] = likely[row, word], word
                least = values[-1]
    return best


@compiled
def _in_context(
    likely: Array, starts: Array, stops: Array, word_starts: Array, words: Array, floors: Array
) -> Array:
    """Score how well each span's words account for its translation's, and the reverse."""
    scores = np.zeros((len(starts), 2))
    for pair in range(len(starts)):
        targets = words[word_starts[pair] : word_starts[pair + 1]]
        for word in targets:
            total = floors[pair]
            for place in range(starts[pair], stops[pair]):
                total += likely[place, word]
            scores[pair, 0] += np.log(total)
        for place in range(starts[pair], stops[pair]):
            total = floors[pair] + likely[place, NOTHING]
            for word in targets:
                total += likely[place, word]
            scores[pair, 1] += np.log(total)
    return scores
