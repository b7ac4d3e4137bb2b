"""Lets a forked process use a CTranslate2 translator that its parent opened."""

import ctypes
import os
from collections.abc import Callable
from typing import Any
from weakref import WeakSet


class ForkSafe:
    """Holds a translator, and opens it again in a forked process, where its threads are gone."""

    def __init__(self, open_translator: Callable[[], Any]) -> None:
        self._open = open_translator
        self._translator = open_translator()
        _OPEN.add(self)

    def get(self) -> Any:
        if self._translator is None:
            self._translator = self._open()
        return self._translator

    def abandon(self) -> None:
        """Drop the translator without freeing it, which would wait for its threads for ever."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._translator))
        self._translator = None


_OPEN: WeakSet[ForkSafe] = WeakSet()
os.register_at_fork(after_in_child=lambda: list(map(ForkSafe.abandon, _OPEN)))
