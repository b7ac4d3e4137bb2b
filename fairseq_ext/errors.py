"""The exception for bad input, and helpers for wording messages."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, folder or setting can't be used. The message says where and why."""


@contextmanager
def loading(what: str) -> Iterator[None]:
    """Turn whatever a library's loader raises into an `InputError` that names `what`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"can't load {what}: {in_brief(error)}") from error


def in_brief(error: Exception) -> str:
    """Put the start of a library's message on one line."""
    return " ".join(str(error).split())[:300]


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Put a number before a noun that agrees with it: "1 sentence", "1,200 sentences"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
