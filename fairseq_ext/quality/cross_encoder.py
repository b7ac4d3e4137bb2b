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

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fairseq_ext.hardware import keep_freed_memory
from fairseq_ext.modules.batches import equal_batches, scheduled
from fairseq_ext.modules.precision import default_device, mixed_precision
from fairseq_ext.modules.weights import read_weights, write_weights
from fairseq_ext.pretrained.encoder import Framed, PretrainedEncoder, padded_width
from fairseq_ext.quality.edits import TAGS, error_tags, f1_product
from fairseq_ext.quality.estimators import Judgement
from fairseq_ext.quality.examples import Example
from fairseq_ext.quality.words import Words

_HEAD = "head.safetensors"
_BATCH_PIECES = 960
_ENCODER_RATE, _HEAD_RATE = 6e-5, 1e-3
_SENTENCE_LOSS_WEIGHT = 5
_REPORTS = 20
_THRESHOLDS = [percent / 100 for percent in range(10, 91, 2)]
_LEAST_BLAME = 0.4  # of a word to check, if there were no post-edits to choose a threshold on


@dataclass(frozen=True)
class _Part:
    """What the encoder reads at once: a pair, or a slice of both sides of a very long one."""

    pair: int
    words: slice  # of the translation
    framed: Framed


class CrossEncoder(nn.Module):
    """Each word gets its part of the HTER, and then the probability of each of its tags."""

    def __init__(self, encoder: PretrainedEncoder, threshold: float | None = None) -> None:
        """`threshold` is for the first tag, if post-edits have taught that."""
        super().__init__()
        self.encoder, self.threshold = encoder, threshold
        self.head = nn.Linear(encoder.size, 1 + TAGS)
        nn.init.normal_(self.head.weight, std=0.002)
        nn.init.constant_(self.head.bias, -1.2)  # About one word in four is edited.

    @classmethod
    def load(cls, folder: Path, device: str | None, threshold: float | None = None) -> Self:
        place = default_device(device)
        model = cls(PretrainedEncoder.load(folder, place), threshold and float(threshold))
        model.head.to(place).load_state_dict(read_weights(folder / _HEAD))
        return model

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        write_weights(folder / _HEAD, self.head.state_dict())

    def predict(self, sources: list[Words], translations: list[Words]) -> list[float]:
        return [found.hter for found in self.judge(sources, translations)]

    def judge(self, sources: list[Words], translations: list[Words]) -> list[Judgement]:
        column, least = (0, _LEAST_BLAME) if self.threshold is None else (1, self.threshold)
        return [
            Judgement(float(scores[:, 0].mean()), (scores[:, column] > least).tolist())
            for scores in self._scores(sources, translations)
        ]

    def choose_threshold(self, examples: list[Example]) -> None:
        """Choose the one that best tells the words that these post-edits changed."""
        scores = self._scores([e.source for e in examples], [e.translation for e in examples])
        changed = np.array([t[0] for e in examples for t in error_tags(e.translation, e.post_edit)])
        found = np.concatenate(scores)[:, 1]
        self.threshold = max(_THRESHOLDS, key=lambda least: f1_product(found > least, changed))

    @torch.no_grad()
    def _scores(self, sources: list[Words], translations: list[Words]) -> list[NDArray[np.float32]]:
        keep_freed_memory()
        parts = list(self.cut(sources, translations))
        scores = [np.zeros((len(words), 1 + TAGS), np.float32) for words in translations]
        for batch in _batches(parts):
            states = self.encoder([parts[number].framed for number in batch], [-1])
            for number, rows in zip(batch, self.head(states)[:, :, 0].sigmoid().cpu(), strict=True):
                words = parts[number].words
                scores[parts[number].pair][words] = rows[: words.stop - words.start].numpy()
        return scores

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
