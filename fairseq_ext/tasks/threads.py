"""Keeps torch to the cores that other programs leave free.

Its threads wait for each other by spinning, so with one thread too many they can run
several times slower than one alone.
"""

import os

import torch

from fairseq_ext.hardware import FreeCores, usable_cores


class ThreadCount:
    """Sets torch's thread count to the free cores, but never above the count it first finds.

    It does nothing if `OMP_NUM_THREADS` is set.
    """

    def __init__(self) -> None:
        chosen = "OMP_NUM_THREADS" in os.environ or "MKL_NUM_THREADS" in os.environ
        self._free = None if chosen else FreeCores()
        self._most = self._last = torch.get_num_threads()

    def adjust(self) -> None:
        """Measure and set the count. This is cheap enough to call before every batch."""
        if self._free is None or (cores := self._free.measure()) is None:
            return
        if torch.get_num_threads() != self._last:  # The program has chosen a count of its own.
            self._most = self._last = torch.get_num_threads()
        threads = max(1, min(int(cores + 0.3), self._most, usable_cores()))
        if threads != self._last:
            torch.set_num_threads(threads)
            self._last = threads
