"""A network that reads a source sentence, and predicts each word's translation and place."""

import torch
from torch import Tensor, nn

from fairseq_ext.modules.dropout import Dropout
from fairseq_ext.modules.sampled_softmax import OutputLayer

_EMBEDDING, _STATE, _PAIR, _POINTER = 128, 96, 32, 48


class Pretrained(nn.Module):
    """Takes in a multilingual encoder's vectors. Each source token's then starts out close to
    the output weights of its translations, which the encoder has read too."""

    def __init__(self, size: int, target_words: int) -> None:
        super().__init__()
        self.to_input = nn.Linear(size, _EMBEDDING)
        self.to_output = nn.Linear(size, _EMBEDDING, bias=False)
        self.mean, self.spread = nn.Buffer(torch.zeros(size)), nn.Buffer(torch.ones(()))
        self.targets = nn.Buffer(torch.zeros(target_words, _EMBEDDING))

    @torch.no_grad()
    def start_from(self, sources: Tensor, targets: Tensor) -> None:
        """`sources` has the vectors of some source tokens, and `targets` of each target word."""
        self.mean.copy_(sources.mean(0))
        self.spread.copy_((sources - self.mean).std().clamp(min=1e-6))
        targets = nn.functional.normalize(targets - targets.mean(0))
        axes = torch.linalg.svd(targets, full_matrices=False).Vh[:_EMBEDDING]
        self.to_output.weight[: len(axes)] = axes
        self.targets[:, : len(axes)] = 2 * targets @ axes.T

    def forward(self, vectors: Tensor, dropout: nn.Module) -> tuple[Tensor, Tensor]:
        """Return what to add to the LSTM's input, and to that of the output layer."""
        vectors = dropout((vectors.float() - self.mean) / self.spread)
        return 0.5 * self.to_input(vectors), 0.3 * self.to_output(vectors)


class ContextNetwork(nn.Module):
    """A bidirectional LSTM with three outputs. Words are compared up to `reach` places apart."""

    def __init__(
        self, source_words: int, target_words: int, reach: int, encoder_size: int, dropout: float
    ) -> None:
        super().__init__()
        self.pretrained = Pretrained(encoder_size, target_words) if encoder_size else None
        self.reach = reach
        self.embedding = nn.Embedding(source_words, _EMBEDDING)
        nn.init.normal_(self.embedding.weight, std=0.3)
        self.lstm = nn.LSTM(_EMBEDDING, _STATE, bidirectional=True, batch_first=True)
        self.dropout = Dropout(dropout)
        self._sizes = [_EMBEDDING, _PAIR, _PAIR, _POINTER, _POINTER, 2 * reach + 1]
        self.heads = nn.Linear(2 * _STATE, sum(self._sizes))
        self.words = nn.Linear(_EMBEDDING, target_words)
        self.distances = nn.Parameter(torch.zeros(reach, _PAIR))
        self.orders = nn.Linear(_PAIR, 3)

    def forward(self, tokens: Tensor, vectors: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """Read `batch × length` tokens with no padding, and any encoder's `vectors` for them.

        Returns three outputs for each token:

        - `batch × length × C`, from which `output_layer` tells what it is translated as;
        - `batch × length × reach × 3` logits, for its coming before each of the next tokens in
          the translation, or after, or neither (Tromble and Eisner, 2009);
        - `batch × length × length` logits, for the token whose translation follows its own.
        """
        inputs = outputs = self.dropout(self.embedding(tokens))
        if self.pretrained:
            for_input, for_output = self.pretrained(vectors, self.dropout)
            inputs, outputs = inputs + for_input, outputs + for_output
        states = self.dropout(self.lstm(inputs)[0])
        sense, first, second, query, key, jumps = self.heads(states).split(self._sizes, 2)

        later = nn.functional.pad(second[:, 1:], (0, 0, 0, self.reach)).unfold(1, self.reach, 1)
        pairs = torch.relu(first[:, :, None] + later.mT + self.distances)

        places = torch.arange(tokens.size(1), device=tokens.device)
        distances = (places - places[:, None]).clamp(-self.reach, self.reach) + self.reach
        followers = query @ key.mT / _POINTER**0.5
        followers = followers + jumps.gather(2, distances.expand_as(followers))
        return outputs + sense, self.orders(pairs), followers

    def output_layer(self) -> OutputLayer:
        """Return the layer that scores each target word as the translation of a token."""
        weight = self.words.weight
        if self.pretrained:
            weight = weight + self.pretrained.targets
        return OutputLayer(weight, self.words.bias)
