"""Compiling with numba: its private `_nrt` option, and a cache that may not be writable."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiler(allocates: bool = True, **options: Any) -> Callable[[Any], Any]:
    """Return a decorator that compiles a function, and caches it on disk where it can.

    Unless it `allocates`, the function doesn't count references to its arrays.
    """
    options |= {} if allocates else {"_nrt": False}

    def compile_function(function: Any) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
            return njit(**options)(function)

    return compile_function
