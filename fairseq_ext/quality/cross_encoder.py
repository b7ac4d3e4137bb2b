"""The default estimator: a fine-tuned multilingual encoder reads source and translation together.

Each word of the translation gets a score, and HTER is their mean. Post-edits say which words were
wrong, and learning that too teaches far more than one number a sentence.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Self

import torch
from torch import Tensor, nn

from fairseq_ext.hardware import keep_freed_memory
from fairseq_ext.modules.batches import equal_batches, scheduled
from fairseq_ext.modules.precision import default_device, mixed_precision
from fairseq_ext.modules.weights import read_weights, write_weights
from fairseq_ext.pretrained.encoder import Framed, PretrainedEncoder, padded_width
from fairseq_ext.quality.edits import TAGS, error_tags
from fairseq_ext.quality.examples import Example
from fairseq_ext.quality.words import Words

_HEAD = "head.safetensors"
_BATCH_PIECES = 960
_ENCODER_RATE, _HEAD_RATE = 6e-5, 1e-3
_SENTENCE_LOSS_WEIGHT = 5
_REPORTS = 20


@dataclass(frozen=True)
class _Part:
    """What the encoder reads at once: a pair, or a slice of both sides of a very long one."""

    pair: int
    words: slice  # of the translation
    framed: Framed


class CrossEncoder(nn.Module):
    def __init__(self, encoder: PretrainedEncoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Linear(encoder.size, 1 + TAGS)
        nn.init.normal_(self.head.weight, std=0.002)
        nn.init.constant_(self.head.bias, -1.2)  # About one word in four is edited.

    @classmethod
    def load(cls, folder: Path, device: str | None) -> Self:
        place = default_device(device)
        model = cls(PretrainedEncoder.load(folder).freeze(place))
        model.head.to(place).load_state_dict(read_weights(folder / _HEAD))
        return model

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        write_weights(folder / _HEAD, self.head.state_dict())

    @torch.no_grad()
    def predict(self, sources: list[Words], translations: list[Words]) -> list[float]:
        keep_freed_memory()
        parts = list(self.cut(sources, translations))
        blame = [0.0] * len(sources)
        for batch in _batches(parts):
            states = self.encoder([parts[number].framed for number in batch], [-1])
            for number, row in zip(batch, self.head(states)[..., 0, 0].sigmoid(), strict=True):
                part = parts[number]
                blame[part.pair] += float(row[: part.words.stop - part.words.start].sum())
        return [total / len(words) for total, words in zip(blame, translations, strict=True)]

    def loss(self, parts: list[_Part], examples: list[Example]) -> Tensor:
        """Sum the squared error of each sentence's HTER, and the cross-entropy of its words'
        tags."""
        device = self.head.weight.device
        with mixed_precision(device):
            states = self.encoder([part.framed for part in parts], [-1])
        scores = self.head(states)[:, :, 0]
        losses = []
        for part, row in zip(parts, scores, strict=True):
            _, translation, post_edit, label = examples[part.pair]
            row = row[: part.words.stop - part.words.start]
            losses.append(_SENTENCE_LOSS_WEIGHT * (row[:, 0].sigmoid().mean() - label) ** 2)
            if post_edit:
                tags = row.new_tensor(error_tags(translation, post_edit)[part.words])
                losses.append(nn.functional.binary_cross_entropy_with_logits(row[:, 1:], tags))
        return torch.stack(losses).sum()

    def cut(self, sources: list[Words], translations: list[Words]) -> Iterator[_Part]:
        """Yield each pair as one part, or as several if it is too long for the encoder."""
        limit = self.encoder.most_pieces
        for pair, texts in enumerate(zip(sources, translations, strict=True)):
            source, translation = map(self.encoder.split, texts)
            pending = [(source, 0, len(translation))]
            while pending:
                source, start, stop = pending.pop()
                framed = self.encoder.frame(source, translation[start:stop])
                half, middle = len(source) // 2, (start + stop) // 2
                if len(framed[0]) <= limit:
                    yield _Part(pair, slice(start, stop), framed)
                elif middle == start:
                    pending.append((source[:half], start, stop))
                else:
                    pending += [(source[:half], start, middle), (source[half:], middle, stop)]


def train_cross_encoder(
    examples: list[Example],
    name: str,
    layers: int,
    epochs: int,
    seed: int,
    tell: Callable[[str], None],
) -> CrossEncoder:
    """Fine-tune the encoder `name`. Its embeddings and lowest four ninths of layers stay frozen."""
    rng = random.Random(seed)
    torch.manual_seed(seed)
    keep_freed_memory()
    model = CrossEncoder(PretrainedEncoder.fetch(name, layers)).to(default_device())
    tuned = model.encoder.tune_from(model.encoder.depth * 4 // 9)
    optimizer = torch.optim.AdamW(tuned, _ENCODER_RATE, fused=True)
    optimizer.add_param_group({"params": model.head.parameters(), "lr": _HEAD_RATE})
    parts = list(model.cut([e.source for e in examples], [e.translation for e in examples]))

    for epoch in range(epochs):
        batches = _batches(parts, rng)
        recent = []
        for done, batch in enumerate(scheduled(optimizer, batches, epoch, epochs), 1):
            loss = model.loss([parts[number] for number in batch], examples)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            recent.append(loss.item() / len(batch))
            if done * _REPORTS % len(batches) < _REPORTS:
                share = done / len(batches)
                tell(f"epoch {epoch + 1}/{epochs}  {share:4.0%}  loss {fmean(recent):.3f}")
                recent = []
    return model


def _batches(parts: list[_Part], rng: random.Random | None = None) -> list[list[int]]:
    return equal_batches([padded_width(len(part.framed[0])) for part in parts], _BATCH_PIECES, rng)
