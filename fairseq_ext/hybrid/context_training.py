"""Trains the context network on the word links of a corpus."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from fairseq_ext.errors import InputError, counted
from fairseq_ext.hardware import keep_freed_memory
from fairseq_ext.hybrid.context import Reader, framed
from fairseq_ext.hybrid.corpus import AlignedCorpus, pieces_of
from fairseq_ext.hybrid.encoding import PieceEncoder
from fairseq_ext.hybrid.labels import UNLABELLED, Labels, label
from fairseq_ext.modules.context import ContextNetwork
from fairseq_ext.modules.muon import Muon
from fairseq_ext.modules.precision import default_device
from fairseq_ext.modules.sampled_softmax import sampled
from fairseq_ext.storage import writing_folder
from fairseq_ext.text.codec import UNKNOWN

_BATCH_TOKENS = 800
_RATE, _WARM_UP, _WEIGHT_DECAY = 0.01, 0.1, 0.1
_DROPOUT, _WORD_DROPOUT = 0.3, 0.05
_ORDERS_WEIGHT = 0.25  # Each token has `REACH` of them.
_OTHER_WORDS = 384  # in the softmax, besides those of the batch
_SENTENCES_FOR_THE_MEAN = 3000


def train(corpus: AlignedCorpus, encoder: str | None, epochs: int, seed: int, out: Path) -> None:
    """Train a new network, and write it to the folder `out`."""
    keep_freed_memory()
    torch.manual_seed(seed)
    device = default_device()
    reader, vectors = _untrained(corpus, encoder, device)
    groups = list(_groups(corpus, np.random.default_rng(seed)))
    batches = [_batch(corpus, group) for group in groups]
    network = reader.network.to(device)
    inner = [network.heads.weight, *(w for w in network.lstm.parameters() if w.dim() == 2)]
    others = [w for w in network.parameters() if all(w is not matrix for matrix in inner)]
    kinds: list[dict[str, Any]] = [{"params": inner}, {"params": others}]
    optimizer = Muon(
        kinds,
        betas=(0.9, 0.98),
        weight_decay=_WEIGHT_DECAY,
        fused=True,
    )

    order = torch.cat([torch.randperm(len(batches)) for _ in range(epochs)]).tolist()
    total = torch.zeros(3, device=device)
    for update, number in enumerate(order, 1):
        progress = update / (len(order) + 1)
        for group in optimizer.param_groups:
            group["lr"] = _RATE * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        tokens, *labels = (part.to(device) for part in batches[number])
        rows = torch.stack([vectors[n] for n in groups[number]]).to(device) if vectors else None
        losses = _losses(network, tokens, rows, Labels(*labels))
        optimizer.zero_grad()
        losses.sum().backward()
        optimizer.step()
        total += losses.detach() / len(batches)
        if update % len(batches) == 0:
            shown = "loss for words {:.3f}, orders {:.3f}, followers {:.3f}".format(*total.tolist())
            print(f"epoch {update // len(batches)}: {shown}", flush=True)
            total.zero_()
    with writing_folder(out, "context") as folder:
        reader.save(folder)


def _untrained(
    corpus: AlignedCorpus, name: str | None, device: torch.device
) -> tuple[Reader, list[Tensor]]:
    """Make a network and, with the encoder of this name, encode the corpus for it."""
    if not name:
        return Reader(corpus.codec, None, _DROPOUT), []
    encoder = PieceEncoder.fetch(name).freeze(device)
    reader = Reader(corpus.codec, encoder, _DROPOUT)
    source, target = corpus.codec.source, corpus.codec.target
    print(f"encoding {counted(len(corpus.sources), 'sentence')}", flush=True)
    vectors = encoder.vectors(pieces_of(source, corpus.sources), source.rules)
    words = pieces_of(target, np.arange(reader.network.words.out_features)[:, None])
    targets = torch.stack(encoder.vectors(words, target.rules))[:, 1]
    assert reader.network.pretrained
    some = vectors[:: len(vectors) // _SENTENCES_FOR_THE_MEAN + 1]
    reader.network.pretrained.start_from(torch.cat(some).float(), targets.float())
    return reader, vectors


def _groups(corpus: AlignedCorpus, random: np.random.Generator) -> Iterator[Sequence[int]]:
    """Group sentences of equal length, since an LSTM is several times slower with padding."""
    by_length = defaultdict(list)
    for n in random.permutation(len(corpus.sources)).tolist():
        if all(links[n] for links in corpus.views):
            by_length[len(corpus.sources[n])].append(n)
    if not by_length:
        raise InputError("no sentence pair has any links")
    for length, group in by_length.items():
        yield from batched(group, max(_BATCH_TOKENS // (length + 2), 1), strict=False)


def _batch(corpus: AlignedCorpus, numbers: Sequence[int]) -> list[Tensor]:
    """Stack some sentences' tokens, and their labels with the views in the last dimension."""
    tokens = np.stack([framed(corpus.sources[n]) for n in numbers])
    targets = [corpus.targets[n] for n in numbers]
    views = (label(tokens.shape[1], targets, [view[n] for n in numbers]) for view in corpus.views)
    words, orders, followers = zip(*views, strict=True)
    parts = tokens, np.concatenate(words), np.stack(orders, -1), np.stack(followers, -1)
    return list(map(torch.from_numpy, parts))


def _losses(
    network: ContextNetwork, tokens: Tensor, vectors: Tensor | None, labels: Labels[Tensor]
) -> Tensor:
    """Return the cross-entropy of each output, averaged over the views."""
    hidden = torch.rand_like(tokens, dtype=torch.float) < _WORD_DROPOUT
    places, targets = labels.words.unbind(1)
    layer, targets = sampled(network.output_layer(), targets, _OTHER_WORDS)
    senses, orders, followers = network(tokens.masked_fill(hidden, UNKNOWN), vectors)
    words = linear(senses.flatten(0, 1), *layer)
    totals = [
        words.log_softmax(1)[places, targets].sum(),
        _log_likelihood(orders, labels.orders.long()) * _ORDERS_WEIGHT,
        _log_likelihood(followers, labels.followers),
    ]
    return -torch.stack(totals) / _BATCH_TOKENS / labels.followers.size(-1)


def _log_likelihood(logits: Tensor, labels: Tensor) -> Tensor:
    return (logits.log_softmax(-1).gather(-1, labels.clamp(min=0)) * (labels != UNLABELLED)).sum()
