"""Batch MIRA (Cherry and Foster, 2012): weights that rank a pool of translations by BLEU."""

import math
from collections.abc import Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from fairseq_ext.phrase_based.compiled import Array, compiled, dot, inner
from fairseq_ext.phrase_based.corpus import Sentence

_ORDERS = 4
# BLEU's statistics are the matches of each order, the n-grams of each, and the reference length.
_LENGTH, _REFERENCE_LENGTH = _ORDERS, 2 * _ORDERS
_EPOCHS = 20
_LARGEST_STEP = 0.01
_DECAY = 0.999


class Pool(NamedTuple):
    """The candidate translations of all sentences. Those of sentence s start at row `firsts[s]`."""

    firsts: Array
    features: Array  # the last is the unknown-word penalty, whose weight is never tuned
    statistics: Array


def bleu_statistics(hypotheses: Sequence[Sentence], reference: Sentence) -> Array:
    numbers = {word: number for number, word in enumerate(reference)}
    words = np.fromiter(map(numbers.get, chain.from_iterable(hypotheses), repeat(-1)), np.int64)
    starts = np.cumsum([0, *map(len, hypotheses)])
    return _count_matches(words, starts, np.fromiter(map(numbers.get, reference), np.int64))


@compiled
def _count_matches(words: Array, starts: Array, reference: Array) -> Array:
    statistics = np.zeros((len(starts) - 1, _REFERENCE_LENGTH + 1))
    for row in range(len(statistics)):
        hypothesis = words[starts[row] : starts[row + 1]]
        taken = np.zeros((_ORDERS, len(reference)), np.bool_)
        for i in range(len(hypothesis)):
            matched = 0  # a bit for each order whose n-gram at i has found its match
            for j in range(len(reference)):
                for n in range(min(_ORDERS, len(hypothesis) - i, len(reference) - j)):
                    if hypothesis[i + n] != reference[j + n]:
                        break
                    if not taken[n, j] and not matched >> n & 1:
                        taken[n, j] = True
                        matched |= 1 << n
                        statistics[row, n] += 1
        for n in range(_ORDERS):
            statistics[row, _LENGTH + n] = max(len(hypothesis) - n, 0)
        statistics[row, _REFERENCE_LENGTH] = len(reference)
    return statistics


def corpus_bleu(statistics: Array) -> float:
    """Compute BLEU from 0 to 100. An order with no match counts 0.1, so tuning sees progress."""
    total = statistics.sum(axis=0)
    return 100 * _bleu(total, 0.1 * (total == 0))


@inner
def _bleu(first: Array, second: Array) -> float:
    """Compute BLEU, from 0 to 1, for the sum of two sets of statistics."""
    precision = 1.0
    for n in range(_ORDERS):
        precision *= (first[n] + second[n]) / (first[_LENGTH + n] + second[_LENGTH + n])
    wanted = first[_REFERENCE_LENGTH] + second[_REFERENCE_LENGTH]
    shortfall = wanted / (first[_LENGTH] + second[_LENGTH]) - 1
    return math.sqrt(math.sqrt(precision)) * (math.exp(-shortfall) if shortfall > 0 else 1.0)


def optimize(pool: Pool, weights: Array, random: np.random.Generator) -> Array:
    """Run MIRA, and return the averaged weights of the epoch that chose best from the pool."""
    weights, total = weights.copy(), np.zeros_like(weights)
    background = np.ones(pool.statistics.shape[1])
    sentences = len(pool.firsts) - 1
    means = []
    for epoch in range(1, _EPOCHS + 1):
        _run_epoch(pool, random.permutation(sentences), weights, total, background)
        means.append(total / (epoch * sentences))
    return max(means, key=lambda mean: corpus_bleu(pool.statistics[_choose(pool, mean)]))


@inner
def _run_epoch(pool: Pool, order: Array, weights: Array, total: Array, background: Array) -> None:
    """Move towards each sentence's hope (high score and BLEU) and away from its fear (high score,
    low BLEU). A sentence's BLEU is that of recent hopes with it added, times their length."""
    for sentence in order:
        hope = fear = (-np.inf, 0, 0.0, 0.0)  # (what is maximised, row, score, gain)
        for row in range(pool.firsts[sentence], pool.firsts[sentence + 1]):
            score = dot(weights, pool.features[row])
            length = background[_REFERENCE_LENGTH] + pool.statistics[row, _REFERENCE_LENGTH]
            gain = length * _bleu(background, pool.statistics[row])
            if score + gain > hope[0]:
                hope = (score + gain, row, score, gain)
            if score - gain > fear[0]:
                fear = (score - gain, row, score, gain)

        good, bad = pool.features[hope[1]], pool.features[fear[1]]
        loss = (hope[3] - fear[3]) - (hope[2] - fear[2])
        distance = 0.0
        for k in range(len(weights) - 1):
            distance += (good[k] - bad[k]) ** 2
        if loss > 0 and distance > 0:
            for k in range(len(weights) - 1):
                weights[k] += min(_LARGEST_STEP, loss / distance) * (good[k] - bad[k])
        for k in range(len(weights)):
            total[k] += weights[k]
        for k in range(len(background)):
            background[k] = _DECAY * background[k] + pool.statistics[hope[1], k]


@compiled
def _choose(pool: Pool, weights: Array) -> Array:
    """Return the row with the highest score for each sentence."""
    chosen = np.zeros(len(pool.firsts) - 1, np.int64)
    for sentence in range(len(chosen)):
        best = -np.inf
        for row in range(pool.firsts[sentence], pool.firsts[sentence + 1]):
            score = dot(weights, pool.features[row])
            if score > best:
                best, chosen[sentence] = score, row
    return chosen
