"""Checks that the two sides of a corpus translate each other.

Each pair is scored by its lengths and by a lexicon that was learnt from other pairs. So are two
decoys, which show what a wrong pair scores in this very corpus: the source with the target of a
few lines on, and the source with a random target. Where pairs don't beat the near decoys, the
sides are out of step. The random decoys tell how many pairs are wrong, and where to cut.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import vstack
from tqdm import tqdm

from fairseq_ext.corpus.cleaning import Flags, seeded
from fairseq_ext.corpus.indexed import Numbers
from fairseq_ext.corpus.lexicon import Bags, Lexicon, Values
from fairseq_ext.corpus.spool import SpooledCorpus
from fairseq_ext.errors import InputError
from fairseq_ext.hardware import usable_cores

# The work of learning is the number of links: source stems times target stems, over the pairs.
_MOST_LINKS, _FEW_LINKS = 10_000_000, 500_000
_LONGEST = 300  # stems of a sentence to learn from
_NEAR = 4  # lines from a pair to its near decoy
_ENOUGH_FAMILIAR = 3  # stems on each side, for a pair to tell what state its file is in
_FEWEST_JUDGED = 40
_SHARE_OF_SENTENCES = 0.4
_LENGTH_WEIGHT = 2

# A pair beats its near decoy half the time where the sides are out of step, and else about 90%.
_WIN, _LOSS = np.log(0.5 / 0.9), np.log(0.5 / 0.1)
_ENOUGH_EVIDENCE, _MOST_WINS, _MUCH_OF_A_FILE = 20, 0.65, 0.1
_HARM = 1.5  # of keeping a wrong pair, against losing a good one


def find_mismatches(corpus: SpooledCorpus, train: Numbers, held_out: Numbers) -> Flags:
    """Flag the training pairs that are not translations. Raise if any corpus is out of step."""
    flags = np.zeros(len(train) + len(held_out), bool)
    if len(train) < _FEWEST_JUDGED:
        return flags[: len(train)]
    numbers = np.concatenate([train, held_out])
    scores, familiar = _score_pairs(corpus, numbers, len(train))
    for start, end in pairwise(np.searchsorted(numbers, corpus.part_starts)):
        judged = start + np.flatnonzero(familiar[start:end] == _ENOUGH_FAMILIAR).astype(np.int32)
        if len(judged) < _FEWEST_JUDGED:
            continue
        own, near, random = (row[judged] for row in scores)
        if stretch := _stretch_out_of_step(own, near):
            first = start if stretch[0] == 0 else judged[stretch[0]]
            last = None if stretch[1] == len(judged) else numbers[judged[stretch[1] - 1]]
            raise _out_of_step(corpus, numbers[first], last)
        if len(judged) < _SHARE_OF_SENTENCES * (end - start):
            continue  # It is a list of terms, whose meanings are not the sums of their parts.
        # Half of all wrong pairs score below the median decoy, and hardly any good pair does.
        wrong_share = min(np.mean(own <= np.quantile(random, q)) / q for q in (0.3, 0.5))
        # Pairs with fewer familiar stems are as often wrong, but their scores say less.
        for count in range(1, _ENOUGH_FAMILIAR + 1):
            alike = start + np.flatnonzero(familiar[start:end] == count)
            if len(alike) >= _FEWEST_JUDGED:
                own = scores[0, alike]
                flags[alike] = own <= _threshold(own, scores[2, alike], float(wrong_share))
    return flags[: len(train)]


@dataclass(frozen=True)
class _LengthModel:
    """The two sides' log lengths as a bivariate normal distribution."""

    means: Values
    spreads: Values
    correlation: float

    @classmethod
    def fit(cls, lengths: Values) -> _LengthModel:
        means, spreads = lengths.mean(1, keepdims=True), lengths.std(1, keepdims=True) + 0.02
        correlation = ((lengths - means) / spreads).prod(0).mean()
        return cls(means, spreads, float(np.clip(correlation, 0.5, 0.95)))

    def score(self, lengths: Values) -> Values:
        """Return the log odds of these lengths for a translation, allowing for a few odd ones."""
        (x, y), r = (lengths - self.means) / self.spreads, self.correlation
        odds = -(np.log(1 - r * r) + (r * r * (x * x + y * y) - 2 * r * x * y) / (1 - r * r)) / 2
        return np.logaddexp(np.minimum(odds, 2), np.log(0.03))


def _score_pairs(corpus: SpooledCorpus, numbers: Numbers, learnable: int) -> tuple[Values, Numbers]:
    """Return the scores of the pairs and their two decoys, 3 × pairs, and their familiar stems.

    Pairs are dealt into folds in turn. A fold's lexicons come from a sample of the other folds.
    """
    chosen, folds = _sample_to_learn_from(corpus, numbers[:learnable])
    scores, familiar = np.zeros((3, len(numbers)), np.float32), np.zeros(len(numbers), np.uint8)
    if len(chosen) < _FEWEST_JUDGED:
        return scores, familiar
    sample = [vstack(list(side.stems(numbers[chosen])), "csr") for side in corpus.sides]

    def log_lengths(places: Numbers) -> Values:
        return np.log([side["characters"][numbers[places]] + 2 for side in corpus.sides])

    length_model = _LengthModel.fit(log_lengths(chosen))

    def blocks() -> Iterator[tuple[Numbers, Bags, Bags]]:
        start = 0
        for sources, targets in zip(*(side.stems(numbers) for side in corpus.sides), strict=True):
            yield np.arange(start, start := start + sources.shape[0]), sources, targets

    def score_fold(fold: int) -> None:
        forward, backward = Lexicon.learn_both(*(bags[chosen % folds != fold] for bags in sample))
        rng = seeded(fold)
        for places, sources, targets in blocks():
            own = places % folds == fold
            places, sources, targets = places[own], sources[own], targets[own]
            if len(places) <= _NEAR:
                continue
            same = np.arange(len(places))
            near = np.roll(same, -_NEAR // folds)
            orders = [same, near, np.empty_like(same)]
            circle = rng.permutation(same)
            orders[2][circle] = np.roll(circle, 1)
            there = forward.score(sources, [targets[order] for order in orders])
            back = backward.score(targets, [sources[order.argsort()] for order in orders])
            lengths = log_lengths(places)
            for row, order in enumerate(orders):
                fit = length_model.score(np.array([lengths[0], lengths[1][order]]))
                scores[row, places] = there[row] + back[row][order] + _LENGTH_WEIGHT * fit
            fewer = np.minimum(backward.familiar(sources), forward.familiar(targets))
            familiar[places] = np.minimum(fewer, _ENOUGH_FAMILIAR)
            bar.update(len(places))

    with (
        tqdm(desc="aligning", total=len(numbers), unit=" pairs", leave=False, disable=None) as bar,
        ThreadPoolExecutor(min(folds, usable_cores())) as threads,
    ):
        list(threads.map(score_fold, range(folds)))
    return scores, familiar


def _sample_to_learn_from(corpus: SpooledCorpus, numbers: Numbers) -> tuple[Numbers, int]:
    """Return sorted places in `numbers`, and how many folds there is time for."""
    places = seeded(0).choice(len(numbers), min(len(numbers), _MOST_LINKS // 20), replace=False)
    sources, targets = (side["stems"][numbers[places]].astype(np.int64) for side in corpus.sides)
    short = np.maximum(sources, targets) <= _LONGEST
    links = np.cumsum((sources * targets)[short])
    return np.sort(places[short][links <= _MOST_LINKS]), 2 if (links > _FEW_LINKS).any() else 4


def _stretch_out_of_step(own: Values, near: Values) -> tuple[int, int] | None:
    """Find where the pairs are no better than their near decoys, if that is much of them."""
    evidence = np.where(own > near, np.float32(_WIN), np.float32(_LOSS))
    evidence[own == near] = 0  # The decoy is the same sentence, or as good as.
    start, end = _best_stretch(evidence)
    if (
        evidence[start:end].sum() < _ENOUGH_EVIDENCE
        or _share_of_wins(evidence[start:end]) > _MOST_WINS
        or end - start < _MUCH_OF_A_FILE * len(own)
    ):
        return None
    # A few lucky wins at either end of the file don't show that it is in step there.
    if evidence[end:].sum() > -_ENOUGH_EVIDENCE / 2:
        end = len(own)
    if evidence[:start].sum() > -_ENOUGH_EVIDENCE / 2:
        return 0, end
    # Wins are too much a matter of chance to place the start exactly. Scores do that better.
    middle = (np.median(own[:start]) + np.median(own[start:end])) / 2
    first = max(start - _FEWEST_JUDGED, 0)
    good = np.cumsum(np.where(own[first : start + _FEWEST_JUDGED] > middle, 1, -1))
    return first + int(good.argmax()) + 1, end


def _share_of_wins(evidence: Values) -> float:
    return float(np.count_nonzero(evidence < 0) / np.count_nonzero(evidence))


def _best_stretch(values: Values) -> tuple[int, int]:
    """Return the start and end of the slice with the largest sum."""
    sums = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
    end = int((sums - np.minimum.accumulate(sums)).argmax())
    return int(sums[: end + 1].argmin()), end


def _threshold(own: Values, random: Values, wrong_share: float) -> float:
    """Return the score up to which dropping pairs does most good. It is never above 0."""
    step = max(len(own) // 200_000, 1)
    own, random = np.sort(own[::step]), np.sort(random[::step])
    wrong = wrong_share * np.searchsorted(random, own, "right") / len(random)
    below = np.searchsorted(own, own, "right") / len(own)
    wrong = np.minimum(wrong, below)
    good = below - wrong
    gains = np.where(own < 0, _HARM * wrong - good, 0)
    return float(own[gains.argmax()]) if gains.max() > 0 else -np.inf


def _out_of_step(corpus: SpooledCorpus, first: int, last: int | None) -> InputError:
    name, line = corpus.place(first)
    end = "the end" if last is None else f"about line {corpus.place(last)[1]}"
    return InputError(
        f"{name}:{line}: the sides don't translate each other from about here to {end}. Is a line "
        "missing, or is one side sorted? `fairseq-ext align` pairs the sentences of documents; "
        "if the pairs are right, give --no-alignment-check"
    )
