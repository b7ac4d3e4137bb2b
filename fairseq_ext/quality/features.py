"""QuEst's 17 baseline features (Specia et al., 2013), and what they need of a parallel corpus."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.alignment.words import ibm1_table
from fairseq_ext.corpus.cleaning import linked_groups
from fairseq_ext.errors import InputError
from fairseq_ext.ngrams.arpa import read_arpa, write_arpa
from fairseq_ext.ngrams.model import NgramModel
from fairseq_ext.quality.words import Words, lowered
from fairseq_ext.storage import read_json, write_json

Features = NDArray[np.float64]  # sentences × 17
Pair = tuple[Words, Words]

COUNT = 17
FILES = ["source.arpa", "target.arpa", "features.json"]
_FOLDS = 5
_ORDERS = (1, 2, 3)


@dataclass(frozen=True)
class FeatureModel:
    """Computes the features from a parallel corpus's statistics, all in lower case."""

    source_model: NgramModel
    target_model: NgramModel
    #: For each source word: its count, and its translations with p > 0.2 and with p > 0.01.
    words: dict[str, list[int]]
    #: 1 or 4, for the source n-grams in the lowest and highest quartile of frequency.
    quartiles: dict[str, int]

    @classmethod
    def estimate(cls, corpus: Sequence[Pair]) -> Self:
        if not corpus:
            raise InputError("the features need more parallel text")
        sources, targets = (lowered(list(side)) for side in zip(*corpus, strict=True))
        counts = [Counter(g for words in sources for g in _ngrams(words, n)) for n in _ORDERS]
        table = ibm1_table(sources, targets)
        words = {
            word: [
                count,
                *(sum(p > least for p in table.get(word, {}).values()) for least in (0.2, 0.01)),
            ]
            for word, count in counts[0].items()
        }
        quartiles = dict(pair for ngrams in counts for pair in _outer_quartiles(ngrams))
        return cls(
            NgramModel.estimate(sources, 3), NgramModel.estimate(targets, 3), words, quartiles
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        source, target, tables = (folder / name for name in FILES)
        return cls(read_arpa(source), read_arpa(target), **read_json(tables))

    def save(self, folder: Path) -> None:
        source, target, tables = (folder / name for name in FILES)
        write_arpa(self.source_model, source)
        write_arpa(self.target_model, target)
        write_json(tables, {"words": self.words, "quartiles": self.quartiles})

    def __call__(self, sources: list[Words], translations: list[Words]) -> Features:
        if not sources:
            return np.zeros((0, COUNT))
        sources, translations = lowered(sources), lowered(translations)
        fluency = (
            self.source_model.log_probabilities(sources),
            self.target_model.log_probabilities(translations),
        )
        return np.array(list(map(self._row, sources, translations, *fluency, strict=True)))

    def _row(self, source: Words, translation: Words, *fluency: float) -> list[float]:
        known = [self.words[word] for word in source if word in self.words]
        length = max(len(source), 1)
        shares = []
        for order in _ORDERS:
            found = [self.quartiles.get(ngram) for ngram in _ngrams(source, order)]
            shares += [found.count(quartile) / max(len(found), 1) for quartile in (1, 4)]
        return [
            len(source),
            len(translation),
            sum(map(len, source)) / length,
            *fluency,
            len(translation) / max(len(set(translation)), 1),
            sum(likely for _, likely, _ in known) / length,
            sum(possible / count for count, _, possible in known) / length,
            *shares,
            fmean([word in self.words for word in set(source)] or [0]),
            *(sum(map(_is_punctuation, words)) for words in (source, translation)),
        ]


def cross_fit(edited: list[Pair], translations: list[Words], others: list[Pair]) -> Features:
    """Compute features for translations whose sources and post-edits are part of the corpus.

    `edited` holds those pairs. Each is scored by a model that saw neither sentence, as new text
    will be.
    """
    texts = [pair_text(pair) for pair in edited]
    groups = linked_groups(texts)
    features = np.zeros((len(edited), COUNT))
    for fold in range(min(_FOLDS, len(groups))):
        held_out = [number for group in groups[fold::_FOLDS] for number in group]
        corpus = unrelated([*edited, *others], [edited[number] for number in held_out])
        sides = [edited[n][0] for n in held_out], [translations[n] for n in held_out]
        features[held_out] = FeatureModel.estimate(corpus)(*sides)
    return features


def unrelated(corpus: list[Pair], held_out: list[Pair]) -> list[Pair]:
    """Keep the pairs that have both sides and share no sentence with a held-out pair."""
    seen = {sentence for pair in held_out for sentence in pair_text(pair)}
    return [pair for pair in corpus if all(pair) and seen.isdisjoint(pair_text(pair))]


def pair_text(pair: Pair) -> tuple[str, str]:
    return " ".join(pair[0]).lower(), " ".join(pair[1]).lower()


def _ngrams(words: Words, order: int) -> Iterator[str]:
    return map(" ".join, zip(*(words[start:] for start in range(order)), strict=False))


def _outer_quartiles(counts: Counter[str]) -> Iterator[tuple[str, int]]:
    frequent = {ngram: count for ngram, count in counts.items() if count > 2}
    low, high = np.quantile([*frequent.values()] or [0], [0.25, 0.75]).tolist()
    for ngram, count in frequent.items():
        if not low < count <= high:
            yield ngram, 1 if count <= low else 4


def _is_punctuation(word: str) -> bool:
    return all(unicodedata.category(character)[0] == "P" for character in word)
