"""Picks the part of a long file from which to guess what it holds."""

from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

_Item = TypeVar("_Item")

HEAD_ITEMS = 10_000


def sample(items: list[_Item], size: int = 500) -> list[_Item]:
    """Return about `size` items, evenly spread."""
    return items[:: max(len(items) // size, 1)]


def head(items: Iterable[_Item]) -> list[_Item]:
    """Return the first items of a stream that may be too long to hold."""
    return list(islice(items, HEAD_ITEMS))
