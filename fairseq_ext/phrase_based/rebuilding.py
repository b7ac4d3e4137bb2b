"""Rebuilds a reordering table from a classifier's predictions (Pan et al.), block by block."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from fairseq_ext.errors import InputError
from fairseq_ext.formats.output import writing_text
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.garbage import collector_paused
from fairseq_ext.phrase_based.orientations import SMOOTHING
from fairseq_ext.phrase_based.rows import (
    Rows,
    count_rules,
    format_default_scores,
    format_rows,
    format_values,
    read_pair_counts,
    read_rules,
)

#: Rules to probabilities: rules × directions × classes.
Predictor = Callable[[Rows], Array]
#: Rules to whether each is kept, and its new values.
Policy = Callable[[Rows], tuple[Array, Array]]


@dataclass(frozen=True)
class Report:
    #: Rules by direction and by the class that the old table gave them.
    read: Array
    kept: Array
    #: The mean of the old table's rows, as `default-scores=` takes it.
    mean: str


@collector_paused()
def rebuild(table: Path, policy: Policy, out: Path, *classes: int) -> Report:
    """Write the rules of `table` that `policy` keeps, with their new values."""
    tallies = []
    with writing_text(out) as file:
        for rules in read_rules(table, *classes):
            keep, values = policy(rules)
            sources, targets = (compress(side, keep.tolist()) for side in rules[:2])
            file.write(format_rows(sources, targets, format_values(values[keep])))
            labels = most_probable(rules.values)
            tallies.append([labels.sum(axis=0), labels[keep].sum(axis=0), rules.values.sum(axis=0)])
        if not tallies:
            raise InputError(f"{table} has no rows")
    read, kept, total = np.sum(tallies, axis=0)
    return Report(read.astype(int), kept.astype(int), format_default_scores(total / read[0].sum()))


def most_probable(values: Array) -> Array:
    """Return each rule's class in each direction, one-hot. A tie goes to the first."""
    return np.eye(values.shape[-1], dtype=np.float32)[values.argmax(axis=-1)]


def keep_agreeing(predict: Predictor, directions: int = 2) -> Policy:
    """Build the paper's policy, which keeps the rules whose class the classifier predicts.

    A rule that agrees in at least `directions` directions takes the predicted distribution.
    """

    def policy(rules: Rows) -> tuple[Array, Array]:
        predicted = predict(rules)
        agreed = predicted.argmax(axis=-1) == rules.values.argmax(axis=-1)
        return agreed.sum(axis=1) >= directions, predicted

    return policy


def interpolate(predict: Predictor, phrase_table: Path, weight: float) -> Policy:
    """Build the policy that keeps every rule, and counts the prediction as `weight` occurrences."""
    count = OrientationCounts(phrase_table)

    def policy(rules: Rows) -> tuple[Array, Array]:
        counts = count(rules) + weight * predict(rules)
        return np.ones(len(counts), bool), counts / counts.sum(axis=-1, keepdims=True)

    return policy


def keep_at_random(table: Path, like: Path, seed: int) -> Policy:
    """Build a control policy, which keeps as many rules as `like` has, at random and unchanged."""
    total, wanted = count_rules(table), count_rules(like)
    if wanted > total:
        raise InputError(f"{like} has more rules than {table}")
    draws: Iterator[bool] = iter(np.random.default_rng(seed).permutation(total) < wanted)
    return lambda rules: (np.fromiter(draws, bool, len(rules.values)), rules.values)


class OrientationCounts:
    """Undoes Moses's smoothing, given the phrase table, which says how often each pair was seen.

    Call it with the blocks of a reordering table, in order.
    """

    def __init__(self, phrase_table: Path) -> None:
        self._path = phrase_table
        self._pairs = read_pair_counts(phrase_table)

    def __call__(self, rules: Rows) -> Array:
        seen = np.array(list(map(self._seen, rules.sources, rules.targets, strict=True)))[
            :, None, None
        ]
        counts = rules.values * (seen + SMOOTHING * rules.values.shape[-1]) - SMOOTHING
        return counts.round(3).clip(min=0)

    def _seen(self, source: str, target: str) -> float:
        for pair in self._pairs:
            if pair[:2] == (source, target):
                return pair[2]
        raise InputError(
            f"{self._path} lacks `{source} ||| {target}`, or is not in the reordering table's order"
        )
