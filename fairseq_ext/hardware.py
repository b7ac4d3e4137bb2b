"""Measures the cores that this program may use, and tunes its use of memory."""

import atexit
import ctypes
import gc
import os
import platform
import sys
import time
from functools import cache

import psutil

#: Not 127: a CPU without VNNI adds two products in 16 bits, and those would overflow.
LARGEST_INT8_WEIGHT = 63

_SHORTEST_MEASUREMENT = 1.0  # seconds
_M_MXFAST, _M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = 1, -1, -3  # from glibc's malloc.h


@cache
def usable_cores() -> int:
    """Count the physical cores, within any affinity mask or container quota."""
    import joblib

    return int(joblib.cpu_count(only_physical_cores=True))


def default_cores() -> int:
    """Choose the threads for work outside torch: `OMP_NUM_THREADS`, or else every core."""
    chosen = os.environ.get("OMP_NUM_THREADS", "")
    return (chosen.isdecimal() and int(chosen)) or usable_cores()


class FreeCores:
    """Measures how many cores other programs leave to this one."""

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._free_time = self._idle_and_own_time()

    def measure(self) -> float | None:
        """Return the mean since the last measurement, or None if that was too recent."""
        now = time.monotonic()
        if now - self._since < _SHORTEST_MEASUREMENT:
            return None
        free_time = self._idle_and_own_time()
        cores = (free_time - self._free_time) / (now - self._since)
        self._since, self._free_time = now, free_time
        return cores

    @staticmethod
    def _idle_and_own_time() -> float:
        times = psutil.cpu_times(percpu=True)
        allowed = psutil.Process().cpu_affinity() if psutil.LINUX else range(len(times))
        idle = sum(core.idle for number, core in enumerate(times) if number in allowed)
        return idle + time.process_time()


@cache
def keep_freed_memory() -> None:
    """Stop glibc from returning large blocks to the system as soon as they are freed.

    Every update frees and allocates the same tensors, and would otherwise take a page
    fault for each 4 kB of them.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 26)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(_M_MXFAST, 0)  # Small free blocks would keep large ones from merging.


@cache
def skip_last_collection() -> None:
    """Skip Python's garbage collection at exit, which takes up to a second with torch.

    triton, which comes with torch for CUDA, would print a page about each object left uncollected.
    """
    atexit.register(lambda: gc.unfreeze() if "triton" in sys.modules else gc.freeze())
