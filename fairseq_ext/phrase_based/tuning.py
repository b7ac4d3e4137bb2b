"""Tunes a system's weights: decode, add the best derivations to a pool, optimise, and again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.config import Config
from fairseq_ext.phrase_based.corpus import Sentence
from fairseq_ext.phrase_based.decoder import Decoder, Derivations
from fairseq_ext.phrase_based.mira import Pool, bleu_statistics, corpus_bleu, optimize

_DERIVATIONS = 100


class Round(NamedTuple):
    config: Config
    bleu: float  # of what the decoder wrote with it, on its own tokens


def tune(
    decoder: Decoder,
    sources: Sequence[Sentence],
    references: Sequence[Sentence],
    rounds: int,
    seed: int,
) -> Iterator[Round]:
    """Yields the starting weights, then those of each round, until the pool stops growing."""
    random = np.random.default_rng(seed)
    candidates = [_Candidates(reference) for reference in references]
    size = 0
    for number in range(rounds + 1):
        config = decoder.config
        found = decoder.decode(sources, _DERIVATIONS if number < rounds else 1)
        best = [own.add(new) for own, new in zip(candidates, found, strict=True)]
        yield Round(config, corpus_bleu(np.array(best)))

        firsts = np.cumsum([0, *(len(own.features) for own in candidates)])
        if number == rounds or firsts[-1] == size:
            return
        size = firsts[-1]
        pool = Pool(
            firsts,
            np.concatenate([own.features for own in candidates]),
            np.concatenate([own.statistics for own in candidates]),
        )
        weights = _rescale(optimize(pool, config.weight_vector, random), config.weight_vector)
        decoder.config = replace(config, weights=config.by_feature(weights))


def _rescale(weights: Array, like: Array) -> Array:
    """Scale weights to the size of `like`, and round them as they will be written.

    MIRA inflates weights, and against a fixed threshold that would narrow the beam. Rounding makes
    the file give the score that we report.
    """
    size, wanted = np.abs(weights[:-1]).sum(), np.abs(like[:-1]).sum()
    return np.append(weights[:-1] * (wanted / size if wanted else 1), like[-1]).round(5)


class _Candidates:
    """The different derivations found so far for one sentence."""

    def __init__(self, reference: Sentence) -> None:
        self._reference = reference
        self._rows: dict[bytes, None] = {}  # each holds the features, then the statistics

    def add(self, found: Derivations) -> Array:
        """Add a round's derivations, and return the BLEU statistics of the best."""
        hypotheses = [" ".join(phrases).split(" ") if phrases else [] for phrases in found.phrases]
        statistics = bleu_statistics(hypotheses, self._reference)
        rows = np.column_stack([found.features.round(4), statistics])
        self._rows.update(dict.fromkeys(map(np.ndarray.tobytes, rows)))
        table = np.frombuffer(b"".join(self._rows)).reshape(len(self._rows), -1)
        self.features, self.statistics = np.hsplit(table, [found.features.shape[1]])
        return statistics[0]
