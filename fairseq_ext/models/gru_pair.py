"""`gru_pair`: two GRU encoder-decoders without attention, one for each direction.

They share one embedding table for each language. An encoder's last state is its sentence's
vector, and starts the decoder.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass
from fairseq.models import (
    BaseFairseqModel,
    FairseqEncoder,
    FairseqIncrementalDecoder,
    register_model,
)
from fairseq.tasks import FairseqTask
from torch import Tensor, nn

from fairseq_ext.modules.dropout import Dropout
from fairseq_ext.modules.gru import GRU, SentenceEncoder
from fairseq_ext.modules.stepwise import tanh


@dataclass
class GRUPairConfig(FairseqDataclass):
    embed_dim: int = field(default=512, metadata={"help": "of embeddings and the output layer"})
    hidden_size: int = field(default=1024, metadata={"help": "size of the four GRUs"})
    dropout: float = field(default=0.0, metadata={"help": "on embeddings and decoder outputs"})


class Encoder(FairseqEncoder):
    def __init__(self, cfg: GRUPairConfig, dictionary: Dictionary, embedding: nn.Embedding):
        super().__init__(dictionary)
        self.sentence = SentenceEncoder(embedding, cfg.hidden_size, cfg.dropout)

    def forward(self, src_tokens: Tensor, **unused: Any) -> Tensor:
        return self.sentence(src_tokens)

    def reorder_encoder_out(self, vectors: Tensor, order: Tensor) -> Tensor:
        return vectors[order]


class Decoder(FairseqIncrementalDecoder):
    def __init__(self, cfg: GRUPairConfig, dictionary: Dictionary, embedding: nn.Embedding):
        super().__init__(dictionary)
        self.embedding = embedding
        self.dropout = Dropout(cfg.dropout)
        self.gru = GRU(cfg.embed_dim, cfg.hidden_size)
        nn.init.constant_(self.gru.bias_hh[cfg.hidden_size : 2 * cfg.hidden_size], 1)
        self.hidden = nn.Linear(cfg.hidden_size, cfg.embed_dim)
        self.output_projection = nn.Linear(cfg.embed_dim, len(dictionary))

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Tensor,
        incremental_state: dict[str, Tensor] | None = None,
    ) -> tuple[Tensor, None]:
        if incremental_state:
            encoder_out, prev_output_tokens = incremental_state["state"], prev_output_tokens[:, -1:]
        states = self.gru.run(self.dropout(self.embedding(prev_output_tokens)), encoder_out)
        if incremental_state is not None:
            incremental_state["state"] = states[-1]
        return self.output_layer(tanh(self.hidden(self.dropout(states))).transpose(0, 1)), None

    def output_layer(self, features: Tensor) -> Tensor:
        return self.output_projection(features)

    def reorder_incremental_state(self, remembered: dict[str, Tensor], order: Tensor) -> None:
        remembered["state"] = remembered["state"][order]


@register_model("gru_pair", dataclass=GRUPairConfig)
class GRUPair(BaseFairseqModel):
    """Holds both directions. Weights are named by language, so one checkpoint loads for either."""

    def __init__(self, cfg: GRUPairConfig, dictionaries: dict[str, Dictionary]) -> None:
        super().__init__()
        self._direction = list(dictionaries)
        for lang, words in sorted(dictionaries.items()):
            embedding = nn.Embedding(len(words), cfg.embed_dim, words.pad())
            self.add_module(f"from_{lang}", Encoder(cfg, words, embedding))
            self.add_module(f"into_{lang}", Decoder(cfg, words, embedding))

    @classmethod
    def build_model(cls, cfg: GRUPairConfig, task: FairseqTask) -> Self:
        source, target = task.cfg.source_lang, task.cfg.target_lang
        return cls(cfg, {source: task.source_dictionary, target: task.target_dictionary})

    @property
    def encoder(self) -> Encoder:
        return self.get_submodule(f"from_{self._direction[0]}")

    @property
    def decoder(self) -> Decoder:
        return self.get_submodule(f"into_{self._direction[1]}")

    @contextmanager
    def turned(self) -> Iterator[None]:
        """Translate the other way."""
        self._direction.reverse()
        try:
            yield
        finally:
            self._direction.reverse()

    def forward(self, src_tokens: Tensor, prev_output_tokens: Tensor, **unused: Any) -> Any:
        return self.decoder(prev_output_tokens, self.encoder(src_tokens))

    def max_positions(self) -> tuple[int, int]:
        return self.encoder.max_positions(), self.decoder.max_positions()

    def max_decoder_positions(self) -> int:
        return self.decoder.max_positions()
