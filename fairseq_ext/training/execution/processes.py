"""Runs each of a recipe's jobs in a process of its own, without importing torch each time.

Importing torch and fairseq takes seconds, so the recipe's process imports them once and forks.
It must never compute with them, since their threads would not survive a fork.
"""

import gc
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from fairseq_ext.devices import torch_has_gpu
from fairseq_ext.errors import InputError

#: A function that can be pickled. If it returns an integer, that is its exit status.
Job = Callable[[], object]

_FAIRSEQ = {"fairseq-train": "fairseq_cli.train", "fairseq-generate": "fairseq_cli.generate"}
_SECONDS_TO_STOP = 5


class JobFailed(Exception):
    """A job ended with a non-zero exit status."""


def command_job(command: Sequence[str]) -> Job:
    """Make the job that runs a command line."""
    if command[0] in _FAIRSEQ:
        return partial(_run_fairseq, list(command))
    # An installer may not keep a script's permission to execute.
    words = ["bash", *command] if command[0].endswith(".sh") else list(command)
    return partial(os.execvp, words[0], words)


class Processes:
    def __init__(self) -> None:
        # A job that was forked may fork in its turn.
        self._forks = sys.platform == "linux" and multiprocessing.get_start_method(True) != "spawn"

    def import_fairseq(self) -> None:
        """Import fairseq and the plugin here, so that later jobs start with them."""
        if self._forks:
            import_module("fairseq_ext.tasks")
            gc.freeze()
            # CUDA can't be used after a fork once anything has asked the driver for a device.
            self._forks = not import_module("torch").cuda.device_count()
        if not self._forks:
            torch_has_gpu()  # If it can't be used, later jobs must not see it.

    def stop_forking(self) -> None:
        """Start later jobs in new interpreters, whose libraries read the environment afresh."""
        self._forks = False

    @contextmanager
    def output_of(self, job: Job) -> Iterator[Iterator[str]]:
        """Start a job, and yield the lines that it prints. Leaving the block stops it.

        After the last line, the iterator raises `JobFailed` unless the job has succeeded.
        """
        reading, writing = self._context.Pipe(duplex=False)
        process = self._context.Process(target=_work, args=(job, writing))

        def lines() -> Iterator[str]:
            with open(reading.fileno(), encoding="utf-8", errors="replace", closefd=False) as text:
                yield from (line.rstrip("\n") for line in text)
            process.join()
            if process.exitcode:
                raise JobFailed

        with reading:
            with writing:
                process.start()
            try:
                yield lines()
            finally:
                process.terminate()
                process.join(_SECONDS_TO_STOP)
                process.kill()
                process.join()

    def result_of[Result](self, job: Callable[[], Result]) -> Result:
        with ProcessPoolExecutor(1, self._context) as pool:
            return pool.submit(job).result()

    @property
    def _context(self) -> Any:
        return multiprocessing.get_context("fork" if self._forks else "spawn")


def _work(job: Job, output: Connection) -> None:
    for number, name in ((1, "stdout"), (2, "stderr")):
        os.dup2(output.fileno(), number)
        stream = open(number, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
        setattr(sys, name, stream)
    try:
        status = job()
    except (InputError, OSError) as error:
        raise SystemExit(f"fairseq-ext: error: {error}") from None
    sys.exit(status if isinstance(status, int) else 0)


def _run_fairseq(command: list[str]) -> None:
    if "fairseq_ext.tasks" not in sys.modules:  # There is no import to save.
        os.execvp(command[0], command)
    sys.argv = command
    import_module(_FAIRSEQ[command[0]]).cli_main()
