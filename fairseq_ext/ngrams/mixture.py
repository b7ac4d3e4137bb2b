"""Mixes the Kneser-Ney models of several texts into one back-off model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.ngrams.model import START, Level, NgramCounts, NgramModel

Text = Sequence[Sequence[str]]
Shares = NDArray[np.float64]

_ITERATIONS = 50
_LONGEST_SINGLETON = 3  # of the later texts' n-grams; longer ones would triple the model's size


def fit_shares(texts: Sequence[Text], held_out: Text, order: int) -> Shares:
    """Find by EM the share of each text's model that makes `held_out` likeliest."""
    counts = NgramCounts(texts, order)
    models = (counts.smooth(text) for text in range(len(texts)))
    likelihoods = 10 ** np.array([model.token_scores(held_out)[0] for model in models])
    shares = np.full(len(texts), 1 / len(texts))
    for _ in range(_ITERATIONS):
        shares = shares * (likelihoods / (shares @ likelihoods)).mean(axis=1)
    return shares


def mix(texts: Sequence[Text], shares: Shares, order: int) -> NgramModel:
    """Give each n-gram its mean probability, and set the backoffs so that each history sums to 1.

    A long n-gram that the first text lacks is kept only if it was seen twice.
    """
    counts = NgramCounts(texts, order)
    size = len(counts.words)
    mixed = [np.zeros(len(level.keys)) for level in counts.levels]
    for text, share in enumerate(shares / shares.sum()):
        for total, level in zip(mixed, counts.smooth(text).levels, strict=True):
            total += share * 10 ** level.log_probabilities.astype(float)

    levels: list[Level] = []
    places = np.zeros(1, np.int64)  # of the level below, once it is pruned
    for n, (keys, suffixes, seen) in enumerate(counts.levels):
        kept = (seen[0] > 0) | (seen.sum(axis=0) > 1) | (n < _LONGEST_SINGLETON)
        histories, words = divmod(keys[kept], size)
        histories = places[histories]
        if levels:
            left, left_below = (
                (1 - np.bincount(histories, listed, len(levels[-1].keys))).clip(min=1e-6)
                for listed in (mixed[n][kept], mixed[n - 1][suffixes[kept]])
            )
            # The decoder can prune only if no backoff is above 1, and few are.
            levels[-1].backoffs[:] = np.log10(left / left_below).clip(max=0)
        logs = np.log10(mixed[n][kept]).astype(np.float32)
        levels.append(Level(histories * size + words, logs, np.zeros_like(logs)))
        places = kept.cumsum() - 1
    levels[0].log_probabilities[START] = 0
    return NgramModel(counts.words, levels)
