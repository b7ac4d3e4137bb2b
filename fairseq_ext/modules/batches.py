"""Batches and a rate schedule for the networks that fairseq doesn't train."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch


def equal_batches(
    lengths: Sequence[int], size: int, rng: random.Random | None = None
) -> list[list[int]]:
    """Group item numbers into batches of one length, with about `size` tokens at most.

    No sentence needs padding, so its result doesn't depend on the others.
    """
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
    """Yield an epoch's batches, and set the learning rate before each.

    The rate rises over the first twentieth of training, and then falls to 0.
    """
    for number, batch in enumerate(batches):
        done = (epoch + (number + 0.5) / len(batches)) / epochs
        for group in optimizer.param_groups:
            group["lr"] = group.setdefault("peak", group["lr"]) * min(20 * done, 1 - done)
        yield batch
