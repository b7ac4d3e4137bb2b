"""Translates tokenised sentences with a system described by a `moses.ini`."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from fairseq_ext.hardware import default_cores
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.config import Config, format_feature
from fairseq_ext.phrase_based.corpus import Sentence
from fairseq_ext.phrase_based.derivations import best_paths, path_features
from fairseq_ext.phrase_based.options import WINDOW, Models, Offer
from fairseq_ext.phrase_based.search import EMPTY, NO_ORDER, Settings, search

_BATCH_SENTENCES = 2000  # that share the work of ranking options
_FIRST_ROOM = 1 << 12


@dataclass(frozen=True)
class Derivations:
    """The best ways to translate one sentence, best first."""

    phrases: list[list[str]]
    totals: Array
    features: Array  # derivations × features, in the order of `Config.sizes`
    #: The hypotheses of each, in target order, after as many empty ones as fill the row.
    steps: Array

    @property
    def best(self) -> str:
        return " ".join(self.phrases[0])

    def lines(self, number: int, config: Config) -> Iterator[str]:
        """Yield lines of Moses's n-best list, ending in `source span=target span` for each
        phrase."""
        for rank, phrases in enumerate(self.phrases):
            features = config.by_feature(self.features[rank])
            del features["UnknownWordPenalty0"]
            spans, written = [], 0
            for phrase, step in zip(phrases, self.steps[rank, -len(phrases) :], strict=True):
                start, written = written, written + phrase.count(" ") + 1
                spans.append(f"{_span(step['start'], step['stop'])}={_span(start, written)}")
            values = map(format_feature, features, features.values(), strict=True)
            fields = [str(number)], phrases, values, [f"{self.totals[rank]:g}"], spans
            yield " ||| ".join(map(" ".join, fields))


def _span(start: int, stop: int) -> str:
    return f"{start}-{stop - 1}" if stop - start > 1 else str(start)


class Decoder:
    """Translates sentences on several threads.

    `config` may be replaced by one with other weights or search settings, but the same files.
    """

    def __init__(self, config: Config, threads: int | None = None) -> None:
        self.config = config
        self._models = Models(config)
        self._threads = threads or default_cores()

    def decode(self, sentences: Sequence[Sentence], derivations: int = 1) -> Iterator[Derivations]:
        config = self.config
        weights = config.by_feature(config.weight_vector)
        settings = Settings(
            weights["Distortion0"][0],
            weights["LM0"][0],
            config.distortion_limit if 0 <= config.distortion_limit < WINDOW else WINDOW,
            config.stack,
            -math.log(config.beam_threshold) if config.beam_threshold else math.inf,
            derivations,
            _FIRST_ROOM,
        )
        with ThreadPoolExecutor(self._threads) as threads:
            for start in range(0, len(sentences), _BATCH_SENTENCES):
                offer = self._models.offer(sentences[start : start + _BATCH_SENTENCES], config)
                yield from threads.map(partial(self._decode, offer, settings), offer.charts)

    def _decode(self, offer: Offer, settings: Settings, chart: Array) -> Derivations:
        lm = self._models.automaton
        pool, complete = search(chart, NO_ORDER, offer.options, lm, settings)
        totals, paths = best_paths(pool, complete, settings.derivations, len(chart))
        steps = pool[paths[:, ::-1]]
        sizes = (paths != EMPTY).sum(axis=1).tolist()
        phrases = [
            [offer.texts[option] for option in options[len(chart) - size :]]
            for options, size in zip(steps["option"].tolist(), sizes, strict=True)
        ]
        return Derivations(phrases, totals, path_features(pool, paths, offer.options, lm), steps)
