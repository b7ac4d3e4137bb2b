"""Holds the tables in memory, and looks up the translation options of sentences."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import MAX_MODEL_BYTES, check_size
from fairseq_ext.ngrams.arpa import read_arpa
from fairseq_ext.ngrams.model import UNKNOWN
from fairseq_ext.phrase_based.automaton import Automaton, build_automaton, score_alone
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.config import Config, Reordering
from fairseq_ext.phrase_based.corpus import Sentence
from fairseq_ext.phrase_based.garbage import collector_paused
from fairseq_ext.phrase_based.orientations import NEXT, PREVIOUS
from fairseq_ext.phrase_based.rows import Rows, read_rows, read_rules

#: Covered words are the bits of one number, so no phrase or jump can be longer than this.
WINDOW = 62
_FLOOR = -100  # of every logarithm, and the feature value of a copied word


class Options(NamedTuple):
    """Translation options. Those of source phrase p start at `firsts[p]`, by falling `bounds`."""

    firsts: Array
    estimates: Array  # for each source phrase, its best option's score with no context

    word_starts: Array  # where each option's begin in `words`
    words: Array  # as the language model numbers them
    word_ceilings: Array  # the most that it can give each
    features: Array  # options × the features that need no context
    ceilings: Array  # their weighted sum, and the most that the language model can add
    reordering: Array  # options × directions × classes: logarithms
    costs: Array  # the same, weighted
    bounds: Array  # `ceilings` and the best of the "previous" costs
    next_kinds: Array  # equal for options whose "next" values are equal


class Candidates(NamedTuple):
    """All the translations of some source phrases, before the worst are dropped."""

    owners: Array  # the number of each one's source phrase, ascending
    word_starts: Array
    words: Array
    features: Array
    reordering: Array


class Offer(NamedTuple):
    options: Options
    texts: list[str]  # of the options
    #: For each sentence, the number of the source phrase at [start, length - 1], or -1.
    charts: list[Array]


class Models:
    """The phrase table, with each pair's reordering values, and the language model."""

    @collector_paused()
    def __init__(self, config: Config) -> None:
        self._rows: dict[str, list[int]] = {}
        self._targets: list[str] = []
        keys, logs = [], []
        check_size(config.phrase_table, MAX_MODEL_BYTES)
        for rows in read_rows(config.phrase_table, config.translation_scores):
            for number, source in enumerate(rows.sources, len(self._targets)):
                self._rows.setdefault(source, []).append(number)
            self._targets += rows.targets
            keys.append(_keys(rows))
            logs.append(_log(rows.values))
        if not keys:
            raise InputError(f"{config.phrase_table} has no rows")
        self._longest = max(source.count(" ") for source in self._rows) + 1
        # Row -1 of both is for a copied word.
        self._scores = np.concatenate([*logs, np.zeros_like(logs[0][:1])])
        self._rules, self._rule_of_row = _join(np.concatenate(keys), config.reordering)

        model = read_arpa(config.language_model)
        self._word_numbers = model.numbers
        self.automaton = build_automaton(model)

    def offer(self, sentences: Sequence[Sentence], config: Config) -> Offer:
        """Collect the options for `sentences`: the `table_limit` best for each source phrase."""
        phrases: dict[str, int] = {}
        longest = min(self._longest, config.max_phrase_length, WINDOW)
        charts = [self._chart(sentence, longest, phrases) for sentence in sentences]
        groups = [self._rows.get(phrase, [-1]) for phrase in phrases]
        texts = [
            self._targets[row] if row >= 0 else phrase
            for phrase, group in zip(phrases, groups, strict=True)
            for row in group
        ]
        rows = np.fromiter(chain.from_iterable(groups), np.int64)
        sizes = np.fromiter(map(len, groups), np.int64)
        owners = np.repeat(np.arange(len(groups)), sizes)

        starts = np.cumsum([0, *(text.count(" ") + 1 for text in texts)])
        numbers = map(self._word_numbers.get, " ".join(texts).split(" "), repeat(UNKNOWN))
        candidates = Candidates(
            owners,
            starts,
            np.fromiter(numbers, np.int32, starts[-1]),
            np.column_stack(
                [-np.diff(starts), np.ones(len(rows)), self._scores[rows], _FLOOR * (rows < 0)]
            ),
            self._rules[self._rule_of_row[rows]],
        )
        options, kept = rank(candidates, config.weight_vector, self.automaton, config.table_limit)
        return Offer(options, [texts[number] for number in kept.tolist()], charts)

    def _chart(self, sentence: Sentence, longest: int, phrases: dict[str, int]) -> Array:
        """Number a sentence's source phrases and unknown words, adding new ones to `phrases`."""
        chart = np.full((len(sentence), longest), -1)
        for start in range(len(sentence)):
            for length in range(1, min(longest, len(sentence) - start) + 1):
                phrase = " ".join(sentence[start : start + length])
                if length == 1 or phrase in self._rows:
                    chart[start, length - 1] = phrases.setdefault(phrase, len(phrases))
        return chart


def rank(
    candidates: Candidates, weights: Array, lm: Automaton, limit: int
) -> tuple[Options, Array]:
    """Keep each source phrase's `limit` best candidates, or all if it is 0. Returns their numbers.

    `weights` are for reordering, distortion and the language model, and end with the candidates'.
    """
    owners, starts, words, features, reordering = candidates
    word_scores, word_ceilings = score_alone(lm, starts, words)
    alone, most = (np.diff(np.append(0, v.cumsum())[starts]) for v in (word_scores, word_ceilings))
    classes = reordering.shape[2]
    costs = reordering * weights[: 2 * classes].reshape(2, classes)
    scores = features @ weights[-features.shape[1] :]
    lm_weight = weights[2 * classes + 1]
    estimates, ceilings = scores + lm_weight * alone, scores + lm_weight * most
    bounds = ceilings + (costs[:, PREVIOUS].max(axis=1) if classes else 0)

    ranked = np.lexsort([-estimates, owners])
    ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
    kept = ranked[ranks < (limit or len(owners))]
    kept = kept[np.lexsort([-bounds[kept], owners[kept]])]
    word_starts, places = spread(starts[kept], starts[kept + 1])
    options = Options(
        firsts=np.searchsorted(owners[kept], np.arange(owners.max(initial=-1) + 2)),
        estimates=estimates[ranked[ranks == 0]],
        word_starts=word_starts,
        words=words[places],
        word_ceilings=word_ceilings[places],
        features=features[kept],
        ceilings=ceilings[kept],
        reordering=reordering[kept],
        costs=costs[kept],
        bounds=bounds[kept],
        next_kinds=_number_rows(reordering[kept, NEXT]),
    )
    return options, kept


def spread(starts: Array, stops: Array) -> tuple[Array, Array]:
    """List the numbers of some ranges in turn. First return where each range begins among them."""
    firsts = np.append(0, np.cumsum(stops - starts, dtype=np.int64))
    return firsts, np.arange(firsts[-1]) + np.repeat(starts - firsts[:-1], stops - starts)


def _join(pairs: Array, table: Reordering | None) -> tuple[Array, Array]:
    """Read a reordering table. Return its rules, and the number of the rule for each of `pairs`.

    The last rule is the default, and the last number is for a copied word.
    """
    if table is None:
        return np.zeros((1, 2, 0), np.float32), np.full(len(pairs) + 1, -1)
    keys, logs = [], []
    check_size(table.path, MAX_MODEL_BYTES)
    for rows in read_rules(table.path, table.classes):
        keys.append(_keys(rows))
        logs.append(_log(rows.values))
    default = np.reshape(table.default_scores or [1] * 2 * table.classes, (1, 2, -1))
    all_keys = np.concatenate([*keys, [np.iinfo(np.int64).max]])
    order = np.argsort(all_keys, kind="stable")
    nearest = order[np.searchsorted(all_keys, pairs, sorter=order)]
    found = np.where(all_keys[nearest] == pairs, nearest, -1)
    return np.concatenate([*logs, _log(default)]), np.append(found, -1)


def _keys(rows: Rows) -> Array:
    """Hash each phrase pair to 64 bits, to join two tables without keeping the text of both."""
    return np.fromiter(map(hash, zip(rows.sources, rows.targets, strict=True)), np.int64)


def _log(probabilities: Array) -> Array:
    return np.log(probabilities.clip(min=np.exp(_FLOOR))).astype(np.float32)


def _number_rows(table: Array) -> Array:
    if not table.size:
        return np.zeros(len(table), np.int64)
    rows = np.ascontiguousarray(table).view(f"V{table[0].nbytes}").ravel()
    return np.unique(rows, return_inverse=True)[1]
