"""Sentence alignment: a rough path, then exact searches near it, with a lexicon that is learnt
again from each (Moore, 2002). Beads are scored by a conditional random field."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from scipy import sparse

from fairseq_ext.alignment import features
from fairseq_ext.alignment.lattice import Array, Band, Beads, Lattice, Link, Shape
from fairseq_ext.alignment.lexicon import UNEXPLAINED, Lexicon
from fairseq_ext.alignment.matching import Matches
from fairseq_ext.alignment.sides import Encoder, Runs, Side, Vocabulary
from fairseq_ext.alignment.sketch import shared_words, sketch
from fairseq_ext.alignment.units import Unit
from fairseq_ext.storage import read_json
from fairseq_ext.text.languages import Language

Weights = Mapping[str, float]
Documents = tuple[Sequence[Unit], Sequence[Unit]]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
#: The one feature that belongs to a path and not to a bead.
OPENING = "run of omissions"

_SKETCHES, _SEARCHES = 3, 3  # Vectors save one of each.
_MARGIN = 5  # sentences around the last path
_BLOCK_BEADS = 1 << 18
_MOST_WORD_PAIRS = 20_000  # in a bead that the lexicon learns from
#: In nats a piece. An encoder gives over 1 in languages that it knows, and about 0 in others.
_LEAST_VECTOR_EVIDENCE = 0.3
_FEWEST_TO_JUDGE = 15  # sentences


@cache
def fitted_weights() -> dict[str, Weights]:
    """The weights for each `Alignment.kind`. benchmarks/aligning_weights.py writes them."""
    return read_json(WEIGHTS_FILE)


def align_documents(
    documents: Sequence[Documents],
    languages: tuple[Language, Language],
    encoder: Encoder | None = None,
) -> list[Alignment]:
    """Aligns each pair of documents, none of them empty. One lexicon is learnt from them all."""
    collection = Collection(documents, languages, encoder)
    for number in range(_SEARCHES - collection.alignments[0].uses_vectors):
        if number:
            collection.learn()
        collection.search(fitted_weights())
    return collection.alignments


class Alignment:
    """Two documents, and the best path through them so far."""

    def __init__(self, source: Side, target: Side) -> None:
        self.sides = source, target
        self.links: list[Link] = []
        #: For each side's units, the pair of the lexicon's that holds them, or 0.
        self.learnt_in = [np.zeros(side.size, int) for side in self.sides]
        #: The evidence of the words and of the encoder's pieces, in both directions.
        self.matches: dict[str, tuple[Matches, Matches]] = {}
        self._band: Band | None = None

    @property
    def uses_vectors(self) -> bool:
        return self.sides[0].pieces is not None

    @property
    def kind(self) -> str:
        """Names the weights that suit these documents."""
        units = "clauses" if any(side.has_clauses for side in self.sides) else "sentences"
        return f"{units} {'with' if self.uses_vectors else 'without'} vectors"

    def sketch(self, translations: sparse.csr_array, ratios: Sequence[float]) -> None:
        source, target = self.sides
        likenesses = [shared_words(source, target, translations)]
        if self.uses_vectors:
            likenesses.append((source.vectors(), target.vectors()))
        self.links = sketch(source, target, likenesses, ratios)

    def path(self) -> Array:
        """`cells × 2`: the cells that the links pass through."""
        return np.array([(0, 0), *((link.source.stop, link.target.stop) for link in self.links)])

    def band(self) -> Band:
        """The cells near the path. They stay as they are unless the path has neared their edge."""
        source, target = self.sides
        path = self.path()
        if not (self._band and self._band.holds(Band.around(path, 1, 1))):
            rows, columns = (_MARGIN * (2 if side.has_clauses else 1) for side in self.sides)
            self._band = Band.around(path, rows, columns)
            if self.uses_vectors:
                self.matches["pieces"] = (
                    features.match_pieces(source, target, self._band),
                    features.match_pieces(target, source, self._band.transposed),
                )
        return self._band

    def forget_vectors(self) -> None:
        self.sides[0].pieces = self.sides[1].pieces = self._band = None
        self.matches.clear()

    def shapes(self) -> list[Shape]:
        """The more units one side of a bead has, the fewer the other may."""
        tallest, widest = (side.most_joined for side in self.sides)
        sizes = product(range(1, tallest + 1), range(1, widest + 1))
        pairs = [(a, b) for a, b in sizes if (a - 1) / (tallest - 1) + (b - 1) / (widest - 1) < 1.1]
        return [(1, 0), (0, 1), *pairs]

    def features(self, beads: Beads, ratio: float) -> Iterator[tuple[str, Array, Array]]:
        """Yields each feature's name, the places of the beads that have it, and its values."""
        for start in range(0, len(beads), _BLOCK_BEADS):
            is_pair = beads[start : start + _BLOCK_BEADS].is_pair
            places = start + np.flatnonzero(~is_pair)
            for name, values in features.omission_features(self.sides, beads[places]):
                yield name, places, values
            places = start + np.flatnonzero(is_pair)
            pairs = beads[places]
            groups = [features.form_features(self.sides, pairs, ratio)]
            groups += [features.match_features(*named, pairs) for named in self.matches.items()]
            yield from ((name, places, values) for group in groups for name, values in group)

    def evidence(self, name: str) -> float:
        """What the `words` or `pieces` say for the path, in nats each, on the side that is better
        explained."""
        path = self.path().T
        beads = Beads(path[:, :-1], path[:, 1:])
        pairs = beads[beads.is_pair]
        ways = zip(self.matches[name], (pairs, pairs.transposed), self.sides, strict=True)
        return max(
            float(matches.whole(beads).sum()) / len(getattr(side, name).items)
            for matches, beads, side in ways
        )

    @property
    def size(self) -> int:
        """The number of units in the shorter document."""
        return min(side.size for side in self.sides)

    def is_translation(self) -> bool:
        """False if the vectors and the words match no better than those of unrelated documents.
        Words match more the longer those are, as the search has more to choose from."""
        if not any(link.source and link.target for link in self.links):
            return False
        if self.size < _FEWEST_TO_JUDGE:
            return True
        if self.uses_vectors and self.evidence("pieces") > _LEAST_VECTOR_EVIDENCE:
            return True
        return self.evidence("words") > min(0.09 * math.log(self.size / 10), 0.33)


class Collection:
    """Pairs of documents, with what they share: a lexicon, and the ratio of their lengths."""

    def __init__(
        self,
        documents: Sequence[Documents],
        languages: tuple[Language, Language],
        encoder: Encoder | None = None,
    ) -> None:
        vocabulary = Vocabulary()
        self.alignments = [
            Alignment(*(Side(pair[n], languages[n], vocabulary, encoder) for n in range(2)))
            for pair in documents
        ]
        self._frequencies = []
        for n in range(2):
            runs = [alignment.sides[n].words.items for alignment in self.alignments]
            counts = np.bincount(np.concatenate(runs), minlength=len(vocabulary))
            self._frequencies.append(counts / counts.sum())

        if encoder:
            self._sketch(_SKETCHES - 1)
            if self._vectors_help():
                return
            for alignment in self.alignments:
                alignment.forget_vectors()
        self._sketch(_SKETCHES)

    def _sketch(self, rounds: int) -> None:
        source, target = (sum(a.sides[n].lengths[-1] for a in self.alignments) for n in range(2))
        # The documents' own ratio misleads if one has much that the other lacks.
        ratios = [target / source] + ([1.0] if abs(np.log(target / source)) > 0.15 else [])
        translations = sparse.eye_array(len(self._frequencies[0]), dtype=np.float32, format="csr")
        for _ in range(rounds):
            for alignment in self.alignments:
                alignment.sketch(translations, ratios)
            self.learn()
            translations, ratios = self._lexicons[0].repeated(), [self.ratio]

    def _vectors_help(self) -> bool:
        """Whether the encoder knows the languages, going by the document that it suits best."""
        judged = [each for each in self.alignments if each.size >= _FEWEST_TO_JUDGE / 3]
        for alignment in judged:
            alignment.band()
        return not judged or max(a.evidence("pieces") for a in judged) > _LEAST_VECTOR_EVIDENCE

    def search(self, weights: Mapping[str, Weights]) -> None:
        for alignment in self.alignments:
            chosen = weights[alignment.kind]
            band, beads = self.candidates(alignment)
            scores = np.zeros(len(beads), np.float32)
            for name, places, values in alignment.features(beads, self.ratio):
                scores[places] += chosen.get(name, 0) * values
            lattice = Lattice(band, beads)
            probabilities, _, _ = lattice.probabilities(scores, chosen[OPENING])
            alignment.links = lattice.decode(probabilities)

    def candidates(self, alignment: Alignment) -> tuple[Band, Beads]:
        """The beads near the path, with the present lexicon's evidence made ready for them."""

        def match_words(n: int, band: Band) -> Matches:
            own, other = alignment.sides[n], alignment.sides[1 - n]

            def affinities(row: int, start: int, end: int) -> tuple[Array, Array]:
                words, given = own.words.span(row, row + 1), other.words.span(start, end)
                chances = self._lexicons[n].chances(words, given, alignment.learnt_in[n][row])
                return chances, UNEXPLAINED * self._frequencies[n][words]

            return Matches(band, affinities, other.words.offsets, other.most_joined)

        band = alignment.band()
        alignment.matches["words"] = match_words(0, band), match_words(1, band.transposed)
        return band, Beads.within(band, alignment.shapes())

    def learn(self) -> None:
        """Learns the lexicons and the ratio from the present paths."""
        runs = [[np.zeros(0, int)] for _ in range(2)]  # Pair 0 stands for none.
        trust = [1.0]
        lengths = np.full(2, 100.0)
        for alignment in self.alignments:
            sides = alignment.sides
            alignment.learnt_in = [np.zeros(side.size, int) for side in sides]
            for link in alignment.links:
                spans = link.source, link.target
                words = [sides[n].words.span(spans[n].start, spans[n].stop) for n in range(2)]
                if 0 < len(words[0]) * len(words[1]) <= _MOST_WORD_PAIRS:
                    for n, (side, span) in enumerate(zip(sides, spans, strict=True)):
                        alignment.learnt_in[n][span.start : span.stop] = len(trust)
                        runs[n].append(words[n])
                        lengths[n] += side.lengths[span.stop] - side.lengths[span.start]
                    trust.append(link.probability)
        #: How much longer the target's sentences are.
        self.ratio = lengths[1] / lengths[0]
        both = [Runs.of(side) for side in runs]
        self._lexicons = [
            Lexicon(both[n], both[1 - n], np.array(trust), self._frequencies[n]) for n in range(2)
        ]
