"""Tunes the weights of a search for expected BLEU (Smith and Eisner, 2006).

Each round stays near the weights of the last, since its translations say little about others.
The shorter and the longer sentences are scored apart. Otherwise translations of one kind would come
out too long, to pay for those of the other being too short.
"""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from statistics import geometric_mean

import numpy as np
from scipy.optimize import minimize

from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.mira import bleu_statistics, corpus_bleu

#: A sentence's translations, the best first, and a row of features for each.
Translations = tuple[list[Array], Array]

_ORDERS = 4
_SHARPNESS = 8.0
_RESTRAINT = 0.3


def tune(
    translate: Callable[[Array], Iterable[Translations]],
    references: Sequence[Array],
    weights: Array,
    rounds: int,
) -> tuple[float, Array]:
    """Search `rounds` times, first with the given weights. Returns the best BLEU and weights."""
    pools: list[dict[bytes, Array]] = [{} for _ in references]
    record, is_long = (-1.0, weights), _is_long(references)
    for number in range(1, rounds + 1):
        best = []
        for pool, reference, (found, features) in zip(
            pools, references, translate(weights), strict=True
        ):
            statistics = bleu_statistics([words.tolist() for words in found], reference.tolist())
            best.append(statistics[0])
            rows = np.column_stack([statistics, features]).astype(np.float32)
            pool.update(zip(map(np.ndarray.tobytes, found[::-1]), rows[::-1], strict=True))
        bleu = _mean_bleu(np.array(best), is_long)
        print(f"round {number}: BLEU {bleu:.2f}", flush=True)
        record = max(record, (bleu, weights), key=itemgetter(0))
        if number < rounds:
            table = np.array([row for pool in pools for row in pool.values()])
            statistics, features = np.hsplit(table, [2 * _ORDERS + 1])
            weights = _optimize(statistics, features, list(map(len, pools)), is_long, record[1])
    return record


def bleu_of(translations: Iterable[Array], references: Sequence[Array]) -> float:
    """Score translations as tuning does."""
    pairs = zip(translations, references, strict=True)
    statistics = np.concatenate([bleu_statistics([a.tolist()], b.tolist()) for a, b in pairs])
    return _mean_bleu(statistics, _is_long(references))


def _is_long(references: Sequence[Array]) -> Array:
    """Mark the longest sentences, which hold about half of the words."""
    lengths = np.fromiter(map(len, references), int)
    return lengths >= np.median(lengths.repeat(lengths))


def _mean_bleu(statistics: Array, is_long: Array) -> float:
    return geometric_mean(corpus_bleu(statistics[is_long == kind]) for kind in np.unique(is_long))


def _optimize(
    statistics: Array, features: Array, sizes: list[int], is_long: Array, start: Array
) -> Array:
    kinds = [is_long.repeat(sizes) == kind for kind in np.unique(is_long)]
    firsts = np.cumsum(sizes) - sizes
    size = np.repeat(sizes, sizes)[:, None]
    features = (features - np.add.reduceat(features, firsts).repeat(sizes, axis=0) / size).astype(
        np.float32
    )
    spread = features.std(axis=0) + 0.5
    features *= _SHARPNESS

    def loss(step: Array) -> tuple[float, Array]:
        scores = features @ (start + step / spread).astype(np.float32)
        shares = np.exp(scores - np.maximum.reduceat(scores, firsts).repeat(sizes))
        shares /= np.add.reduceat(shares, firsts).repeat(sizes)
        value, gains = 0.0, np.zeros_like(shares)
        for rows in kinds:
            own, slopes = _log_bleu((shares * rows @ statistics).astype(float))
            value += own / len(kinds)
            gains += rows * (statistics @ slopes.astype(np.float32)) / len(kinds)
        gains -= np.add.reduceat(shares * gains, firsts).repeat(sizes)
        gradient = (shares * gains) @ features / spread
        return float(_RESTRAINT * step @ step - value), 2 * _RESTRAINT * step - gradient

    step = minimize(
        loss, np.zeros_like(start), jac=True, method="L-BFGS-B", options={"maxiter": 40}
    ).x
    weights = start + step / spread
    # Sharper weights rank the same, and would only narrow the search's beam.
    return weights * (abs(start) @ spread) / (abs(weights) @ spread)


def _log_bleu(totals: Array) -> tuple[float, Array]:
    """Return log BLEU, with a smooth brevity penalty, and its slope in each statistic."""
    matches, counts, wanted = totals[:_ORDERS] + 0.1, totals[_ORDERS:-1] + 0.1, totals[-1]
    slopes = np.concatenate([1 / matches, -1 / counts, [0]]) / _ORDERS
    shortfall = 200 * (wanted / counts[0] - 1)
    slopes[_ORDERS] += wanted / counts[0] ** 2 * (1 + np.tanh(shortfall / 2)) / 2
    return np.log(matches / counts).mean() - np.logaddexp(0, shortfall) / 200, slopes
