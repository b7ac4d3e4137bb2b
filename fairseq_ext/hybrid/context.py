"""Runs the context network on a sentence, and turns its output into the decoder's scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from fairseq_ext.errors import loading
from fairseq_ext.hybrid.corpus import numbered
from fairseq_ext.hybrid.encoding import PieceEncoder
from fairseq_ext.modules.context import ContextNetwork
from fairseq_ext.modules.weights import read_weights, write_weights
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.search import REACH, Order
from fairseq_ext.text.codec import END_OF_SENTENCE, FIRST_TOKEN, PAD, TextCodec

_FILE = "context.safetensors"
#: Among the target words, the one that stands for having no translation.
NOTHING = PAD
BEFORE, AFTER, NEITHER = range(3)


class Reading(NamedTuple):
    """What the context network makes of one sentence."""

    words: Array  # source words × target words: the probability of giving it
    order: Order


class Reader:
    """The context network, with the pretrained encoder that it was trained on, if any."""

    def __init__(self, codec: TextCodec, encoder: PieceEncoder | None, dropout: float = 0) -> None:
        sizes = [FIRST_TOKEN + len(side.vocabulary) for side in (codec.source, codec.target)]
        self.network = ContextNetwork(
            sizes[0], sizes[1], REACH, encoder.size if encoder else 0, dropout
        )
        self._source, self._encoder = codec.source, encoder

    @classmethod
    def load(cls, folder: Path, codec: TextCodec) -> Self:
        weights, encoder = read_weights(folder / _FILE), None
        if "pretrained.mean" in weights:
            encoder = PieceEncoder.load(folder, torch.device("cpu"))
        reader = cls(codec, encoder)
        with loading(str(folder / _FILE)):
            reader.network.eval().load_state_dict(weights)
        return reader

    def save(self, folder: Path) -> None:
        write_weights(folder / _FILE, self.network.state_dict())
        if self._encoder:
            self._encoder.save(folder)

    def vectors(self, sentences: Sequence[Sequence[str]]) -> Sequence[Tensor | None]:
        """Return the encoder's vectors for each sentence, or None for each without an encoder."""
        if not self._encoder:
            return [None] * len(sentences)
        return self._encoder.vectors(sentences, self._source.rules)

    @torch.inference_mode()
    def read(self, sentence: Sequence[str], vectors: Tensor | None) -> Reading:
        """Read one sentence alone, so that nothing else can change the rounding of its scores."""
        tokens = torch.tensor(framed(numbered(self._source, sentence))[None])
        outputs = self.network(tokens, None if vectors is None else vectors[None])
        senses, orders, followers = (part[0] for part in outputs)
        words = torch.nn.functional.linear(senses, *self.network.output_layer())
        jumps = followers.log_softmax(1)[:-1, 1:].double().contiguous().numpy()
        precedences = _precedences(orders[1:-1].softmax(2).numpy())
        return Reading(words[1:-1].softmax(1).numpy(), Order(jumps, precedences))


def framed(sentence: Array) -> Array:
    return np.concatenate([[0], sentence, [END_OF_SENTENCE]])


def _precedences(orders: Array) -> Array:
    """Tabulate the cumulative cost of taking each word before others.

    Taking two words in their less likely order costs the difference in probability.
    """
    length = len(orders)
    first, beyond = np.nonzero(np.add.outer(np.arange(length), np.arange(REACH)) < length - 1)
    second = first + beyond + 1
    leads = orders[first, beyond, BEFORE] - orders[first, beyond, AFTER]
    costs = np.zeros((length + 1, length))
    costs[first + 1, second], costs[second + 1, first] = leads.clip(max=0), -leads.clip(min=0)
    return costs.cumsum(axis=0)
