"""The one exception that blames the input rather than the program."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, folder or setting can't be used. The message says where and why."""


@contextmanager
def loading(what: str) -> Iterator[None]:
    """Around a library's loader, whose exceptions depend on what is wrong with its files."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"can't load {what}: {' '.join(str(error).split())[:300]}") from error
