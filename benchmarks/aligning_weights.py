"""Fits the weights of the sentence aligner, and writes them into the package.

    python benchmarks/aligning_weights.py DATA

It reads the validation documents of MAC and Text+Berg and the training text of NTREX, never a
test set. The lexicon depends on the alignment and so on the weights, so fitting has several rounds.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from aligned_documents import (
    NTREX,
    PUBLISHED,
    Bead,
    Document,
    damaged,
    ntrex,
    paragraphs,
    published,
)
from scipy.optimize import minimize

from fairseq_ext.alignment.lattice import Array, Beads, Lattice
from fairseq_ext.alignment.sentences import OPENING, WEIGHTS_FILE, Collection, Documents, Weights
from fairseq_ext.alignment.sides import Encoder
from fairseq_ext.alignment.units import Unit, cut_paragraphs, sentence_unit
from fairseq_ext.cli.commands.align import DEFAULT_SENTENCE_ENCODER
from fairseq_ext.pretrained.sentence_vectors import SentenceEncoder
from fairseq_ext.storage import write_json
from fairseq_ext.text.languages import get_language

_GOLD_BONUS = 40.0
_PENALTY = 1.0
_NEGLIGIBLE = 1e-6
_ROUNDS = 3
_FIRST_WEIGHTS = {OPENING: -2, "omission": -1, "pair": 2, "one to many": -1, "many to many": -1}
_FIRST_WEIGHTS |= {"length difference": -1, "words": 1, "pieces": 1}


@dataclass
class Example:
    name: str
    languages: tuple[str, str]
    units: Documents
    gold: list[Bead]


def by_lines(name: str, document: Document) -> Example:
    source, target = (list(map(sentence_unit, side)) for side in document.sides)
    return Example(name, document.languages, (source, target), document.gold)


def as_running_text(name: str, document: Document, seed: int) -> Example:
    """Cuts the paragraphs as the command does. A gold bead is kept if the cuts allow it."""

    def places(texts: list[str]) -> list[int]:
        return np.cumsum([0, *(len("".join(text.split())) for text in texts)]).tolist()

    units: list[list[Unit]] = []
    numbers = []
    for n, text in enumerate(paragraphs(document, seed)):
        language = get_language(document.languages[n])
        units.append(cut_paragraphs(list(map(language.normalize, text)), language))
        cuts = {place: k for k, place in enumerate(places([unit.text for unit in units[n]]))}
        numbers.append(
            [cuts.get(place) for place in places(list(map(language.normalize, document.sides[n])))]
        )
    gold: list[Bead] = []
    for bead in document.gold:
        spans = [
            (numbers[n][x[0]], numbers[n][x[-1] + 1]) if x else (0, 0) for n, x in enumerate(bead)
        ]
        if None not in (*spans[0], *spans[1]):
            source, target = (tuple(range(start or 0, end or 0)) for start, end in spans)
            gold += [(source, target)] if all(bead) else [((n,), ()) for n in source]
            gold += [] if all(bead) else [((), (n,)) for n in target]
    return Example(name, document.languages, (units[0], units[1]), gold)


def examples(data: Path) -> Iterator[Example]:
    for name in PUBLISHED:
        for document in published(data, name, "valid"):
            yield by_lines(name, document)
    for seed, language in enumerate(NTREX):
        pairs, languages = ntrex(data, language, "train")[400 * seed :], (language, "zh")
        yield by_lines(language, damaged(pairs[:200], languages, seed))
        yield as_running_text(f"{language} text", running(pairs[200:400], languages, seed), seed)
    thai = running(ntrex(data, "th", "train")[1200:1600], ("th", "zh"), 0)
    yield as_running_text("th text", thai, 0)


def running(pairs: list[tuple[str, str]], languages: tuple[str, str], seed: int) -> Document:
    """Running text shows no merging of lines, so its sentences are only removed."""
    return damaged(pairs, languages, seed, merged=0)


def is_gold(beads: Beads, gold: list[Bead]) -> Array:
    def key(source: Array, height: Array, target: Array, width: Array) -> Array:
        return (((source * (height > 0) << 20) + target * (width > 0) << 8) + height << 8) + width

    whole = [bead for bead in gold if all(not x or x[-1] - x[0] + 1 == len(x) for x in bead)]
    wanted = np.array([[n for x in bead for n in (x[0] if x else 0, len(x))] for bead in whole])
    starts, sizes = beads.starts.astype(np.int64), beads.ends - beads.starts
    return np.isin(key(starts[0], sizes[0], starts[1], sizes[1]), key(*wanted.T))


class Problem:
    """One document's lattice. The right paths are those with the most gold beads, since some gold
    beads cross or skip sentences, and no path holds them."""

    def __init__(self, collection: Collection, gold: list[Bead], weights: Weights) -> None:
        [alignment] = collection.alignments
        band, beads = collection.candidates(alignment)
        columns: dict[str, Array] = {}
        for name, places, values in alignment.features(beads, collection.ratio):
            columns.setdefault(name, np.zeros(len(beads), np.float32))[places] = values
        values = np.array(list(columns.values()))
        scores = np.array([weights.get(name, 0) for name in columns], np.float32) @ values
        bonus = (_GOLD_BONUS * is_gold(beads, gold)).astype(np.float32)
        # Beads that are unlikely, with the gold links known or not, are dropped for speed.
        lattice = Lattice(band, beads)
        free, _, _ = lattice.probabilities(scores / 2, weights[OPENING])
        right, _, _ = lattice.probabilities(scores + bonus, weights[OPENING])
        kept = free + right > _NEGLIGIBLE
        self.names = list(columns)
        self.lattice, self._bonus = Lattice(band, beads[kept]), bonus[kept]
        self.values = np.ascontiguousarray(values[:, kept])

    def loss(self, weights: Array, opening: float) -> tuple[float, Array, float]:
        """The negative log likelihood, and its gradients."""
        scores = weights.astype(np.float32) @ self.values
        free, runs, total = self.lattice.probabilities(scores, opening)
        right, right_runs, right_total = self.lattice.probabilities(scores + self._bonus, opening)
        return total - right_total, self.values @ (free - right), runs - right_runs


def fit(problems: list[Problem], start: Weights, prior: Weights) -> Weights:
    """Maximises the likelihood, with a penalty on the distance from `prior`."""
    names = [OPENING, *dict.fromkeys(name for problem in problems for name in problem.names)]
    places = [[names.index(name) for name in problem.names] for problem in problems]

    # The search is several times shorter along axes in which the features are uncorrelated.
    first = np.array([start.get(name, 0.0) for name in names])
    curvature = np.eye(len(names)) * 5
    for problem, own in zip(problems, places, strict=True):
        chances = problem.lattice.probabilities(
            first[own].astype(np.float32) @ problem.values, first[0]
        )[0]
        curvature[np.ix_(own, own)] += (problem.values * chances * (1 - chances)) @ problem.values.T
    axes = np.linalg.cholesky(np.linalg.inv(curvature))

    def loss(place: Array) -> tuple[float, Array]:
        weights = first + axes @ place
        moved = weights - [prior.get(name, 0.0) for name in names]
        total, gradient = _PENALTY * moved @ moved / 2, _PENALTY * moved
        for problem, own in zip(problems, places, strict=True):
            value, slopes, slope = problem.loss(weights[own], weights[0])
            total += value
            gradient[own] += slopes
            gradient[0] += slope
        return total, gradient @ axes

    found = minimize(loss, 0 * first, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    return dict(zip(names, (first + axes @ found).round(3).tolist(), strict=True))


def fit_all(chosen: list[Example], encoder: Encoder | None) -> dict[str, Weights]:
    """The weights for sentences, and then those for Thai clauses, which start from them."""
    kinds = defaultdict(list)
    for example in chosen:
        source, target = map(get_language, example.languages)
        collection = Collection([example.units], (source, target), encoder)
        kinds[collection.alignments[0].kind].append((collection, example.gold))
    fitted: dict[str, Weights] = {}
    weights: Weights = _FIRST_WEIGHTS
    prior: Weights = {}
    for kind, documents in kinds.items():
        for _ in range(_ROUNDS):
            for collection, _ in documents:
                collection.search({kind: weights})
                collection.learn()
            weights = fit([Problem(*each, weights) for each in documents], weights, prior)
        fitted[kind] = prior = {**prior, **weights}
    return fitted


if __name__ == "__main__":
    every = list(examples(Path(sys.argv[1])))
    with_vectors = fit_all(every, SentenceEncoder(DEFAULT_SENTENCE_ENCODER))
    write_json(WEIGHTS_FILE, with_vectors | fit_all(every, None))
