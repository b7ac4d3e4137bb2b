"""HTER from sentence vectors (Sun, Zhu and Zhao):

sigmoid(W2 · relu(W1 · [source vector; translation vector; features] + b1) + b2)
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from fairseq_ext.modules.dropout import Dropout
from fairseq_ext.modules.gru import SentenceEncoder
from fairseq_ext.text.codec import PAD


@dataclass(frozen=True)
class RegressorShape:
    vocabularies: list[int]  # the source's size and the translation's
    embed_dim: int
    gru_size: int
    hidden_size: int
    features: int
    mean_vectors: bool  # of the word embeddings, instead of the GRUs' last states


class RegressorNetwork(nn.Module):
    def __init__(self, shape: RegressorShape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        self.encoders = nn.ModuleList(
            SentenceEncoder(nn.Embedding(words, shape.embed_dim, PAD), shape.gru_size, dropout)
            for words in shape.vocabularies
        )
        size = 2 * (shape.embed_dim if shape.mean_vectors else shape.gru_size)
        self.standardise = _Standardise(size + shape.features)
        self.hidden = nn.Linear(size + shape.features, shape.hidden_size)
        self.output = nn.Linear(shape.hidden_size, 1)
        self.dropout = Dropout(dropout)

    def vectors(self, sources: Tensor, translations: Tensor) -> Tensor:
        """Encode the padded tokens of both sides, and join their sentence vectors."""
        sides = zip(self.encoders, (sources, translations), strict=True)
        return torch.cat([encode(tokens, self.shape.mean_vectors) for encode, tokens in sides], 1)

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        x = self.standardise(torch.cat([vectors, features[:, : self.shape.features]], 1))
        size = vectors.size(1)
        x = torch.cat([self.dropout(x[:, :size]), x[:, size:]], 1)
        return self.output(self.dropout(self.hidden(x).relu())).squeeze(1).float().sigmoid()


class _Standardise(nn.Module):
    """Standardises its input by running statistics, in training too.

    A batch holds sentences of one length, and batch normalisation would hide that length.
    """

    mean: Tensor
    variance: Tensor
    batches: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        for name, shape in ("mean", [size]), ("variance", [size]), ("batches", []):
            self.register_buffer(name, torch.zeros(shape))

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            weight = (1 / self.batches.add_(1)).clamp(min=0.002)
            self.mean.lerp_(x.detach().mean(0), weight)
            self.variance.lerp_((x.detach() - self.mean).square().mean(0), weight)
        return ((x - self.mean) * (self.variance + 1e-6).rsqrt()).clamp(-5, 5)
