"""Batches of one length, for the networks that fairseq doesn't train. No sentence is padded to
suit its batch mates."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch


def equal_batches(
    lengths: Sequence[int], size: int, rng: random.Random | None = None
) -> list[list[int]]:
    """Numbers of items, in batches whose lengths add up to at most about `size`."""
    order = rng.sample(range(len(lengths)), len(lengths)) if rng else range(len(lengths))
    by_length = defaultdict(list)
    for number in order:
        by_length[lengths[number]].append(number)
    batches = []
    for length, numbers in by_length.items():
        count = min(-(-len(numbers) * length // size) or 1, len(numbers))
        batches += [numbers[first::count] for first in range(count)]
    if rng:
        rng.shuffle(batches)
    return batches


def scheduled(
    optimizer: torch.optim.Optimizer, batches: list[list[int]], epoch: int, epochs: int
) -> Iterator[list[int]]:
    """An epoch's batches. The rate rises over the first twentieth of training and falls to 0."""
    for number, batch in enumerate(batches):
        done = (epoch + (number + 0.5) / len(batches)) / epochs
        for group in optimizer.param_groups:
            group["lr"] = group.setdefault("peak", group["lr"]) * min(20 * done, 1 - done)
        yield batch
