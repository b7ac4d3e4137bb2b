"""Patches to single objects of fairseq's. Those that hold for a whole program are in `patches`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def stopping_at_features(decoder: Any) -> Iterator[None]:
    """Make a decoder return its features in place of scores over the vocabulary.

    Not every model takes `features_only`, and distributed training must see the model's own
    `forward` called.
    """
    decoder.output_layer = lambda features: features
    try:
        yield
    finally:
        del decoder.output_layer


def mark_output(dictionary: Any, kind: type[str]) -> None:
    """Make `dictionary.string` return this subclass of `str`, so that its text can be told."""
    spell = dictionary.string
    dictionary.string = lambda *args, **kwargs: kind(spell(*args, **kwargs))


def specialize(module: Any, subclass: type) -> None:
    """Give a module that fairseq has built the methods of a subclass that adds no state."""
    module.__class__ = subclass
