"""`orientation_rnn` and `orientation_mlp`: predict a phrase pair's orientations from vectors."""

from dataclasses import dataclass, field
from typing import Any, Self

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model
from torch import Tensor, nn
from torch.nn.functional import layer_norm
from torch.nn.utils.rnn import pack_padded_sequence

from fairseq_ext.data.phrase_examples import Layout, SideLayout
from fairseq_ext.errors import InputError


@dataclass
class OrientationModelConfig(FairseqDataclass):
    hidden_size: int = field(default=128, metadata={"help": "of each phrase's encoder"})
    dropout: float = field(default=0.0, metadata={"help": "before the outputs"})
    edge_embed_dim: int = field(
        default=0,
        metadata={"help": "also learn vectors of this size for each phrase's first and last word"},
    )


def _standardize(vectors: Tensor) -> Tensor:
    """Normalise each vector. Phrase vectors are far shorter than word vectors, and vary in
    length."""
    return layer_norm(vectors, vectors.shape[-1:], eps=1e-8)


class Perceptron(nn.Module):
    """Reads the phrase vector."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.layer = nn.Linear(input_size, size)

    def forward(self, words: Tensor, word_vectors: Tensor, vectors: Tensor) -> Tensor:
        return self.layer(_standardize(vectors)).tanh()


class Recurrent(nn.Module):
    """h' = tanh(Wx + Uh + b), over the word vectors in order and then the phrase vector."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.layer = nn.RNN(input_size, size, batch_first=True)

    def forward(self, words: Tensor, word_vectors: Tensor, vectors: Tensor) -> Tensor:
        """`batch × length`, `batch × length × E` and `batch × E` to `batch × H`."""
        lengths = words.count_nonzero(1).cpu()
        inputs = pack_padded_sequence(word_vectors, lengths, True, enforce_sorted=False)
        _, state = self.layer(inputs._replace(data=_standardize(inputs.data)))
        return self.layer(_standardize(vectors).unsqueeze(1), state)[1][0]


class Edges(nn.Module):
    """Learnt vectors for a phrase's first and last word, which touch its neighbours."""

    def __init__(self, side: SideLayout, size: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(side.words, size)
        nn.init.normal_(self.embed.weight, std=0.01)

    def forward(self, words: Tensor, **unused: Tensor) -> Tensor:
        last = words.gather(1, words.count_nonzero(1).unsqueeze(1) - 1)
        return self.embed(torch.cat([words[:, :1], last], 1)).flatten(1)


class OrientationModel(BaseFairseqModel):
    """An encoder for each phrase that it reads, and one output for each direction."""

    encoder_type: type[Perceptron | Recurrent]

    def __init__(self, cfg: OrientationModelConfig, layout: Layout) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(
            self.encoder_type(side.size, cfg.hidden_size) for side in layout.sides
        )
        self.edges = nn.ModuleList(
            Edges(side, cfg.edge_embed_dim) for side in layout.sides if cfg.edge_embed_dim
        )
        size = len(layout.sides) * (cfg.hidden_size + 2 * cfg.edge_embed_dim)
        # How a pair is oriented depends on how its two phrases differ, which no sum can express.
        mixing = [nn.Linear(size, size), nn.ReLU()] if len(layout.sides) > 1 else []
        self.output = nn.Sequential(
            *mixing, nn.Dropout(cfg.dropout), nn.Linear(size, 2 * layout.classes)
        )

    @classmethod
    def build_model(cls, cfg: OrientationModelConfig, task: Any) -> Self:
        if not hasattr(task, "layout"):
            raise InputError("orientation_rnn and orientation_mlp need --task orientation")
        return cls(cfg, task.layout)

    def forward(self, sides: list[dict[str, Tensor]]) -> Tensor:
        """Return log-probabilities, `batch × directions × classes`."""
        parts = [
            read(**side)
            for readers in (self.encoders, self.edges)
            for read, side in zip(readers, sides, strict=False)
        ]
        return self.output(torch.cat(parts, 1)).unflatten(1, (2, -1)).float().log_softmax(-1)


@register_model("orientation_rnn", dataclass=OrientationModelConfig)
class OrientationRNN(OrientationModel):
    encoder_type = Recurrent


@register_model("orientation_mlp", dataclass=OrientationModelConfig)
class OrientationMLP(OrientationModel):
    encoder_type = Perceptron
