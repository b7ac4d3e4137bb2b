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
        raise InputError(f"can't load {what}: {' '.join(str(error).split())[:300]}") from error


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Put a number before a noun that agrees with it: "1 sentence", "1,200 sentences"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
