"""Trains the context network on the word links of a corpus."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from fairseq_ext.errors import InputError, counted
from fairseq_ext.hardware import keep_freed_memory
from fairseq_ext.hybrid.context import AFTER, BEFORE, NEITHER, NOTHING, Reader, framed
from fairseq_ext.hybrid.corpus import AlignedCorpus, pieces_of
from fairseq_ext.hybrid.encoding import PieceEncoder
from fairseq_ext.modules.context import ContextNetwork
from fairseq_ext.modules.muon import Muon
from fairseq_ext.modules.precision import default_device
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.links import Links
from fairseq_ext.phrase_based.search import REACH
from fairseq_ext.storage import writing_folder
from fairseq_ext.text.codec import UNKNOWN

_BATCH_TOKENS = 800
_RATE, _WARM_UP, _WEIGHT_DECAY = 0.01, 0.1, 0.1
_DROPOUT, _WORD_DROPOUT = 0.3, 0.05
_ORDERS_WEIGHT = 0.25  # Each token has `REACH` of them.
_UNLABELLED = -1
_SENTENCES_FOR_THE_MEAN = 3000


class Labels[Values](NamedTuple):
    """What to learn from a sentence with its two marks, or from a batch of such."""

    tokens: Values
    words: Values  # rows of (source place, target word)
    orders: Values  # places × REACH
    followers: Values


def label(source: Array, target: Array, links: Links) -> Labels[Array]:
    """Read a pair's labels from its links, of which it needs one or more."""
    length = len(source) + 2
    here, there = (np.array(links) + np.array([1, 0])).T
    counts = np.bincount(here, minlength=length)
    silent = np.flatnonzero(counts[1:-1] == 0) + 1
    # A target word with no link belongs to the next that has one, or to the last source word.
    loose = np.setdiff1d(np.arange(len(target)), there)
    ranked = there.argsort(kind="stable")
    owners = np.append(here[ranked], length - 2)[there[ranked].searchsorted(loose)]
    words = np.column_stack(
        [
            np.concatenate([here, owners, silent]),
            np.concatenate([target[there], target[loose], np.full(len(silent), NOTHING)]),
        ]
    )

    places = np.where(counts, np.bincount(here, there, length) / counts.clip(min=1), np.nan)
    later = sliding_window_view(np.append(places[1:], np.full(REACH, np.nan)), REACH)
    orders = np.select([later > places[:, None], later < places[:, None]], [BEFORE, AFTER], NEITHER)
    orders[np.add.outer(np.arange(length), np.arange(REACH)) >= length - 2] = _UNLABELLED
    orders[0] = _UNLABELLED

    # A source word with no link follows the word before it.
    places[0], places[-1] = -1, np.inf
    places = places[np.maximum.accumulate(np.arange(length) * ~np.isnan(places))]
    sequence = places.argsort(kind="stable")
    followers = np.full(length, _UNLABELLED)
    followers[sequence[:-1]] = sequence[1:]
    return Labels(framed(source), words, orders.astype(np.int8), followers)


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
        batch = Labels(*(part.to(device) for part in batches[number]))
        rows = torch.stack([vectors[n] for n in groups[number]]).to(device) if vectors else None
        losses = _losses(network, batch, rows)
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


def _batch(corpus: AlignedCorpus, numbers: Sequence[int]) -> Labels[Tensor]:
    """Stack some sentences' labels. Those of the views go in the last dimension."""
    sentences = [
        [label(corpus.sources[n], corpus.targets[n], view[n]) for view in corpus.views]
        for n in numbers
    ]
    parts = (
        np.stack([views[0].tokens for views in sentences]),
        np.concatenate(
            [
                one.words + np.array([row * len(one.tokens), 0])
                for row, views in enumerate(sentences)
                for one in views
            ]
        ),
        np.stack([np.stack([one.orders for one in views], -1) for views in sentences]),
        np.stack([np.stack([one.followers for one in views], -1) for views in sentences]),
    )
    return Labels(*map(torch.from_numpy, parts))


def _losses(network: ContextNetwork, batch: Labels[Tensor], vectors: Tensor | None) -> Tensor:
    """Return the cross-entropy of each output, averaged over the views."""
    hidden = torch.rand_like(batch.tokens, dtype=torch.float) < _WORD_DROPOUT
    words, orders, followers = network(batch.tokens.masked_fill(hidden, UNKNOWN), vectors)
    totals = [
        words.flatten(0, 1).log_softmax(1)[batch.words.unbind(1)].sum(),
        _log_likelihood(orders, batch.orders.long()) * _ORDERS_WEIGHT,
        _log_likelihood(followers, batch.followers),
    ]
    return -torch.stack(totals) / _BATCH_TOKENS / batch.followers.size(-1)


def _log_likelihood(logits: Tensor, labels: Tensor) -> Tensor:
    return (logits.log_softmax(-1).gather(-1, labels.clamp(min=0)) * (labels != _UNLABELLED)).sum()
