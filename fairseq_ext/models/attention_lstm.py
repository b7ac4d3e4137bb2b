"""`attention_lstm`: a one-layer LSTM encoder and a decoder with additive attention."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass
from fairseq.models import (
    FairseqEncoder,
    FairseqEncoderDecoderModel,
    FairseqIncrementalDecoder,
    register_model,
)
from fairseq.tasks import FairseqTask
from torch import Tensor, nn

from fairseq_ext.modules.dropout import Dropout
from fairseq_ext.modules.products import Linear
from fairseq_ext.modules.recurrent import LSTM, AttentionLSTM, Source
from fairseq_ext.modules.stepwise import State


@dataclass
class AttentionLSTMConfig(FairseqDataclass):
    embed_dim: int = field(default=128, metadata={"help": "size of the embeddings"})
    hidden_size: int = field(default=256, metadata={"help": "size of both LSTMs"})
    attention_size: int = field(default=256, metadata={"help": "inner size of the attention"})
    dropout: float = field(default=0.0, metadata={"help": "on embeddings and decoder outputs"})


class Encoded(NamedTuple):
    states: Tensor  # sentences × length × H
    padding: Tensor  # sentences × length
    last: State
    #: In a search, the sentence that each hypothesis translates.
    sentences: Tensor | None = None


class Encoder(FairseqEncoder):
    def __init__(self, cfg: AttentionLSTMConfig, dictionary: Dictionary) -> None:
        super().__init__(dictionary)
        self.embed_tokens = nn.Embedding(len(dictionary), cfg.embed_dim, dictionary.pad())
        self.dropout = Dropout(cfg.dropout)
        self.lstm = LSTM(cfg.embed_dim, cfg.hidden_size)

    def forward(self, src_tokens: Tensor, src_lengths: Tensor | None = None) -> Encoded:
        padding = src_tokens == self.dictionary.pad()
        states, last = self.lstm(self.dropout(self.embed_tokens(src_tokens)), padding)
        return Encoded(states, padding, last)

    def reorder_encoder_out(self, encoded: Encoded, order: Tensor) -> Encoded:
        sentences = order if encoded.sentences is None else encoded.sentences[order]
        return encoded._replace(sentences=sentences)


class Decoder(FairseqIncrementalDecoder):
    def __init__(self, cfg: AttentionLSTMConfig, dictionary: Dictionary) -> None:
        super().__init__(dictionary)
        self.embed_tokens = nn.Embedding(len(dictionary), cfg.embed_dim, dictionary.pad())
        self.dropout = Dropout(cfg.dropout)
        self.lstm = AttentionLSTM(cfg.embed_dim, cfg.hidden_size, cfg.attention_size)
        self.output_projection = Linear(cfg.hidden_size, len(dictionary))

    def forward(self, prev_output_tokens: Tensor, **context: Any) -> tuple[Tensor, dict[str, Any]]:
        features, extra = self.extract_features(prev_output_tokens, **context)
        return self.output_layer(features), extra

    def extract_features(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Encoded,
        incremental_state: dict[str, Any] | None = None,
    ) -> tuple[Tensor, dict[str, list[Tensor]]]:
        """Return features `batch × steps × H`, and attention `batch × steps × source length`."""
        if incremental_state:
            state, source = incremental_state["state"], incremental_state["source"]
            prev_output_tokens = prev_output_tokens[:, -1:]
        else:
            state = encoder_out.last
            source = self.lstm.read(encoder_out.states, encoder_out.padding)
            if (order := encoder_out.sentences) is not None:
                state, source = State(*_select(state, order)), Source(*_select(source, order))

        x = self.dropout(self.embed_tokens(prev_output_tokens))
        x, attention, state = self.lstm(x, state, source)
        if incremental_state is not None:
            incremental_state.update(state=state, source=source)
        return self.dropout(x), {"attn": [attention]}

    def output_layer(self, features: Tensor) -> Tensor:
        return self.output_projection(features)

    def reorder_incremental_state(self, remembered: dict[str, Any], order: Tensor) -> None:
        # A sentence's hypotheses share their source, so it changes only when some finish.
        if len(order) != len(remembered["source"].states):
            self.keep_sentences(remembered, order)
        self.keep_hypotheses(remembered, order)

    def keep_sentences(self, remembered: dict[str, Any], order: Tensor) -> None:
        remembered["source"] = Source(*_select(remembered["source"], order))

    def keep_hypotheses(self, remembered: dict[str, Any], order: Tensor) -> None:
        """Keep the hypotheses in `order`: equally many for each sentence, in adjacent rows."""
        remembered["state"] = State(*_select(remembered["state"], order))


def _select(tensors: tuple[Tensor, ...], order: Tensor) -> list[Tensor]:
    return [tensor.index_select(0, order) for tensor in tensors]


@register_model("attention_lstm", dataclass=AttentionLSTMConfig)
class AttentionLSTMModel(FairseqEncoderDecoderModel):
    @classmethod
    def build_model(cls, cfg: AttentionLSTMConfig, task: FairseqTask) -> Self:
        return cls(Encoder(cfg, task.source_dictionary), Decoder(cfg, task.target_dictionary))
