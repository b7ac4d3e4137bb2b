"""Word and phrase vectors from monolingual text: skip-gram (Mikolov et al., 2013), and paragraph
vectors with distributed memory (Le and Mikolov, 2014), both trained by gensim.

We infer the vectors of new phrases ourselves. gensim's `infer_vector` starts from a draw that
depends on Python's hash seed, and needs a model that only pickle can store.
"""

import math
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from fairseq_ext.errors import InputError, loading
from fairseq_ext.phrase_based.compiled import Array, dot, vectorized
from fairseq_ext.phrase_based.corpus import Sentence
from fairseq_ext.storage import check_folder, read_json, write_json, writing_folder

#: Row numbers in `word_vectors`, both all zeros. Words follow.
PADDING, UNKNOWN = range(2)

_WINDOW = 5
_LEAST_COUNT = 3
_RATES = np.linspace(0.025, 0.0001, 5)  # of the passes over a new phrase
_SATURATION = 6  # gensim learns nothing from a decision whose logit is beyond this
_GENSIM_NULL = "\0"  # the word that fills a window beyond the sentence


class _Network(NamedTuple):
    """Predicts a word from its phrase's vector and its neighbours' by hierarchical softmax."""

    word_vectors: Array
    filler: Array  # the vector of the null word
    path_starts: Array  # where each word's path through the tree begins in the next two
    nodes: Array
    turns: Array  # 0 or 1 at each node
    weights: Array  # nodes × (the phrase, then each neighbour) × size

    def is_sound(self, words: int) -> bool:
        """Whether the arrays fit together and every path stays in the tree, as `_infer` assumes."""
        size, starts = len(self.filler), self.path_starts
        return bool(
            self.word_vectors.shape == (words + 2, size)
            and self.weights.shape[1:] == (2 * _WINDOW + 1, size)
            and starts.shape == (words + 3,)
            and self.nodes.shape == self.turns.shape == (starts[-1],)
            and starts.min() == 0
            and (starts[1:] >= starts[:-1]).all()
            and ((self.nodes >= 0) & (self.nodes < len(self.weights))).all()
        )


@dataclass(frozen=True)
class Vectors:
    words: list[str]  # from row 2
    network: _Network

    @classmethod
    def from_gensim(cls, model: Any) -> Self:
        words = [word for word in model.wv.index_to_key if word != _GENSIM_NULL]
        nodes, turns = (
            [model.wv.get_vecattr(word, name) for word in words] for name in ("point", "code")
        )
        network = _Network(
            np.pad(model.wv[words], [(2, 0), (0, 0)]),
            np.array(model.wv[_GENSIM_NULL]),
            np.cumsum([0, 0, 0, *map(len, nodes)]),
            np.concatenate(nodes),
            np.concatenate(turns),
            model.syn1.reshape(len(model.syn1), -1, model.vector_size),
        )
        return cls(words, network)

    def save(self, out: Path) -> None:
        with writing_folder(out, "vectors") as folder:
            write_json(folder / "words.json", self.words)
            for name, array in self.network._asdict().items():
                np.save(folder / f"{name}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> Self:
        check_folder(folder, "vectors")
        with loading(str(folder)):
            arrays = (np.load(folder / f"{name}.npy", mmap_mode="c") for name in _Network._fields)
            vectors = cls(read_json(folder / "words.json"), _Network(*map(np.asarray, arrays)))
            if not vectors.network.is_sound(len(vectors.words)):
                raise InputError(f"{folder} is damaged; run `fairseq-ext smt vectors` again")
        return vectors

    @property
    def word_vectors(self) -> Array:
        return self.network.word_vectors

    @cached_property
    def fingerprint(self) -> int:
        return zlib.crc32(self.word_vectors.data)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, 2)}

    def encode(self, phrases: Sequence[str]) -> tuple[Array, Array]:
        """Return each phrase's words as padded row numbers, and infer its own vector."""
        places = {phrase: place for place, phrase in enumerate(dict.fromkeys(phrases))}
        lengths = np.array([phrase.count(" ") + 1 for phrase in places])
        words = np.full((len(places), lengths.max()), PADDING, np.int32)
        numbers = map(self._numbers.get, " ".join(places).split(" "), repeat(UNKNOWN))
        words[np.arange(words.shape[1]) < lengths[:, None]] = np.fromiter(numbers, np.int32)

        known = words > UNKNOWN
        starts = np.append(0, np.cumsum(known.sum(axis=1)))
        vectors = np.zeros((len(places), self.word_vectors.shape[1]), np.float32)
        depth = np.diff(self.network.path_starts).max()
        scratch = np.empty((words.shape[1], depth), np.float32)
        _infer(self.network, words[known], starts, scratch, np.empty_like(vectors[0]), vectors)
        order = [places[phrase] for phrase in phrases]
        return words[order], vectors[order]


def train_gensim(sentences: Sequence[Sentence], size: int, epochs: int, seed: int) -> Any:
    """Train paragraph vectors around frozen skip-gram vectors, on one thread so that it repeats."""
    if not find_spec("gensim"):
        raise InputError("word vectors need gensim; tools/install_gensim.sh in a clone installs it")
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument
    from gensim.models.word2vec import Word2Vec

    counts = Counter(chain.from_iterable(sentences))
    if sum(count >= _LEAST_COUNT for count in counts.values()) < 2:
        raise InputError(f"too little text for vectors: words must occur {_LEAST_COUNT} times")
    settings = {"vector_size": size, "window": _WINDOW, "min_count": _LEAST_COUNT, "hs": 1}
    settings |= {"negative": 0, "epochs": epochs, "seed": seed, "workers": 1}
    skip_gram = Word2Vec(sentences, sg=1, alpha=_RATES[0], **settings).wv

    documents = [TaggedDocument(words, [number]) for number, words in enumerate(sentences)]
    model = Doc2Vec(dm=1, dm_concat=1, alpha=_RATES[0], **settings)
    model.build_vocab(documents)
    model.wv.vectors[list(map(model.wv.get_index, skip_gram.index_to_key))] = skip_gram.vectors
    model.wv.vectors_lockf = np.zeros(1, np.float32)
    model.train(documents, total_examples=len(documents), epochs=epochs)
    return model


@vectorized
def _infer(
    network: _Network, words: Array, starts: Array, fixed: Array, step: Array, vectors: Array
) -> None:
    """Infer each phrase's vector by gradient descent from zero.

    What its words' neighbours add to each logit never changes, so that is computed once, into
    `fixed`.
    """
    for phrase in range(len(vectors)):
        own, vector = words[starts[phrase] : starts[phrase + 1]], vectors[phrase]
        for position in range(len(own)):
            first, last = network.path_starts[own[position]], network.path_starts[own[position] + 1]
            for depth in range(last - first):
                weights = network.weights[network.nodes[first + depth]]
                fixed[position, depth] = _context(network, weights, own, position)

        for rate in _RATES:
            for position in range(len(own)):
                first = network.path_starts[own[position]]
                for k in range(len(step)):
                    step[k] = 0
                for depth in range(network.path_starts[own[position] + 1] - first):
                    weights = network.weights[network.nodes[first + depth], 0]
                    logit = fixed[position, depth] + dot(weights, vector)
                    if abs(logit) < _SATURATION:
                        error = 1.0 - network.turns[first + depth] - 1 / (1 + math.exp(-logit))
                        _add(step, np.float32(rate * error), weights)
                _add(vector, np.float32(1), step)


@vectorized
def _context(network: _Network, weights: Array, words: Array, position: int) -> float:
    total = 0.0
    for slot in range(2 * _WINDOW):
        neighbour = position - _WINDOW + slot + (slot >= _WINDOW)
        if 0 <= neighbour < len(words):
            total += dot(weights[slot + 1], network.word_vectors[words[neighbour]])
        else:
            total += dot(weights[slot + 1], network.filler)
    return total


@vectorized
def _add(vector: Array, scale: np.float32, other: Array) -> None:
    for k in range(len(vector)):
        vector[k] += scale * other[k]
