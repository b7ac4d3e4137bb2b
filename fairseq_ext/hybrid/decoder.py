"""Phrase-based search in which a network, having read the sentence, scores phrases and orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairseq_ext.hybrid.candidates import Phrasebook
from fairseq_ext.hybrid.context import Reading
from fairseq_ext.ngrams.model import UNKNOWN, NgramModel
from fairseq_ext.phrase_based.automaton import Automaton, build_automaton
from fairseq_ext.phrase_based.compiled import Array, compiled
from fairseq_ext.phrase_based.derivations import best_paths, path_features
from fairseq_ext.phrase_based.options import Options, rank, spread
from fairseq_ext.phrase_based.search import EMPTY, Order, Settings, order_scores, search

#: Each feature, in the order of the feature vector, with the weight that tuning starts from.
WEIGHTS = {
    "monotone": 0.15, "swap": 0.01, "apart": 0.36,
    "next monotone": 0.27, "next swap": 0.02, "next apart": 0.45,
    "distortion": -0.02, "language model": 0.21, "jump": 0.14, "precedence": 0.48,
    "p(source | target)": 0.1, "lexical p(source | target)": 0.11,
    "unlinked source words": -0.07, "rare target": -0.27,
    "p(target | source)": 0.09, "lexical p(target | source)": 0.03,
    "unlinked target words": 0.04, "rare source": 0.0, "rare pair": -0.05,
    "listed": -2.0, "listed rivals": -0.2, "listed but familiar": -0.5, "listed often": 0.5,
    "listed source words": 0.2, "listed with a suffix": -0.3, "listed but extracted": -2.0,
    "dropped": -1.8, "guessed": -3.2,
    "target in context": 0.09, "source in context": 0.2, "words": 0.72, "phrases": 0.32,
    "target in context, if long": -0.01, "source in context, if long": 0.04,
    "words, if long": 0.05, "phrases, if long": 0.04,
}  # fmt: skip
_DISTORTION, _LANGUAGE_MODEL, _JUMP, _PRECEDENCE = range(6, 10)

_TRANSLATIONS = 12  # of each span
_STACK, _BEAM, _DISTORTION_LIMIT = 20, 10.0, 12
_FIRST_ROOM = 1 << 10


class Fluency(NamedTuple):
    """A language model, and its own number for each target word."""

    automaton: Automaton
    numbers: Array

    @classmethod
    def of(cls, model: NgramModel, vocabulary: int) -> Fluency:
        numbers = [model.numbers.get(str(word), UNKNOWN) for word in range(vocabulary)]
        return cls(build_automaton(model), np.array(numbers, np.int32))


@dataclass(frozen=True)
class Lattice:
    """A finished search: its hypotheses, and the places of the complete ones."""

    pool: Array
    complete: Array
    options: Options
    words: Array  # of the options, as the dictionary numbers them
    order: Order
    lm: Automaton

    def best_paths(self, count: int) -> Array:
        return best_paths(self.pool, self.complete, count, len(self.order.jumps) - 1)[1]

    def links(self, path: Array) -> Array:
        """Spread each of a path's words evenly over the source phrase that it came from."""
        steps, places = self.pool[path[path != EMPTY][::-1]], np.arange(len(path))
        is_inside = (steps["start"][:, None] <= places) & (places < steps["stop"][:, None])
        sizes = np.diff(self.options.word_starts)[steps["option"]]
        return (is_inside / is_inside.sum(axis=1, keepdims=True)).repeat(sizes, axis=0)

    def translations(self, paths: Array) -> list[Array]:
        is_step = paths[:, ::-1] != EMPTY
        chosen, starts = self.pool["option"][paths[:, ::-1][is_step]], self.options.word_starts
        firsts, places = spread(starts[chosen], starts[chosen + 1])
        return np.split(self.words[places], firsts[is_step.sum(axis=1).cumsum()[:-1]])

    def features(self, paths: Array) -> Array:
        """Return a row for each path, in the order of `WEIGHTS`."""
        features = path_features(self.pool, paths, self.options, self.lm)
        orders = _order_features(self.pool, paths, self.order)
        return np.insert(features, [_JUMP, _JUMP], orders, axis=1)


def decode(
    sentence: Sequence[str],
    reading: Reading,
    phrasebook: Phrasebook,
    fluency: Fluency,
    weights: Array,
) -> Lattice:
    """Search for the translations of a sentence of one word or more."""
    chart, candidates = phrasebook.offer(sentence, reading.words)
    words, starts, lm = candidates.words, candidates.word_starts, fluency.automaton
    options, kept = rank(
        candidates._replace(words=fluency.numbers[words]), weights, lm, _TRANSLATIONS
    )
    jumps, precedences = reading.order
    order = Order(weights[_JUMP] * jumps, weights[_PRECEDENCE] * precedences)
    settings = Settings(
        weights[_DISTORTION], weights[_LANGUAGE_MODEL], _DISTORTION_LIMIT, _STACK, _BEAM,
        derivations=_STACK, room=_FIRST_ROOM,
    )  # fmt: skip
    pool, complete = search(chart, order, options, lm, settings)
    words = words[spread(starts[kept], starts[kept + 1])[1]]
    return Lattice(pool, complete, options, words, reading.order, lm)


@compiled
def _order_features(pool: Array, paths: Array, order: Order) -> Array:
    features = np.zeros((len(paths), 2))
    for number in range(len(paths)):
        before = EMPTY
        for place in paths[number, ::-1]:
            if place != EMPTY:
                new = pool[place]
                jump, precedence = order_scores(pool[before], new.start, new.stop, order)
                features[number, 0] += jump
                features[number, 1] += precedence
                before = place
    return features
