"""Tells a new name from an inflected form of a known word."""

from collections.abc import Iterable

_STEM_LETTERS = 5


def stems(words: Iterable[str]) -> set[str]:
    """Collect the first letters, in lower case, of each word in a script that has case."""
    return {word.lower()[:_STEM_LETTERS] for word in words if word.lower() != word.upper()}
