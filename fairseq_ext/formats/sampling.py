"""Picks the part of a long file from which to guess what it holds."""

from collections.abc import Iterable
from itertools import islice

HEAD_ITEMS = 10_000


def sample[Item](items: list[Item], size: int = 500) -> list[Item]:
    """Return about `size` items, evenly spread."""
    return items[:: max(len(items) // size, 1)]


def head[Item](items: Iterable[Item]) -> list[Item]:
    """Return the first items of a stream that may be too long to hold."""
    return list(islice(items, HEAD_ITEMS))
