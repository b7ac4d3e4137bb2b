"""Gathers the lines of concurrent requests into batches."""

import asyncio
import math
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

type Work[Result] = Callable[[list[str]], Sequence[Result]]

#: The most characters in a batch: enough for full speed, and a fraction of a second's work.
_BATCH = 8000
_PATIENCE = 0.01  # seconds that a thread may wait for its batch to fill


class Places:
    """Admits a limited number of requests at a time, and refuses the rest at once."""

    def __init__(self, number: int, what: str) -> None:
        self._free, self._what = number, what

    @contextmanager
    def take(self) -> Iterator[None]:
        if not self._free:
            message = f"too many {self._what} are waiting; try again shortly"
            raise HTTPException(429, message, {"Retry-After": "1"})
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1


class _Job(NamedTuple):
    work: Work[Any]
    lines: list[str]
    done: asyncio.Future[Sequence[Any]]


class Batcher:
    """Runs batches on `threads` threads.

    A lone request starts at once. Under load, a free thread waits a moment for its share of the
    requests, because the clients that it has just answered are about to send their next ones.
    """

    def __init__(self, threads: int) -> None:
        self._threads, self._pool = threads, ThreadPoolExecutor(threads, "translating")
        self._waiting: deque[_Job] = deque()
        self._running: set[asyncio.Task[None]] = set()
        self._unfinished = 0  # jobs that are waiting or running
        self._share = 1  # jobs for each thread, when a batch last ended
        self._timer: asyncio.TimerHandle | None = None

    async def map[Result](
        self, work: Work[Result], lines: list[str], abandoned: Callable[[], Awaitable[bool]]
    ) -> list[Result]:
        """Give a result for each line. A long request queues again after each batch, so that it
        doesn't hold up short ones, and stops if its client has `abandoned` it."""
        results: list[Result] = []
        for part in _parts(lines):
            if results and await abandoned():
                raise ClientDisconnect
            self._waiting.append(job := _Job(work, part, asyncio.Future()))
            self._unfinished += 1
            self._dispatch()
            results += await job.done
        return results

    def _dispatch(self, has_waited: bool = False) -> None:
        while self._waiting and len(self._running) < self._threads:
            loop = asyncio.get_running_loop()
            if len(self._waiting) < self._share and not has_waited:
                self._timer = self._timer or loop.call_later(_PATIENCE, self._dispatch, True)
                return
            if self._timer:
                self._timer.cancel()
            self._timer, has_waited = None, False
            batch = self._next_batch()
            self._running.add(task := loop.create_task(self._run(batch)))
            task.add_done_callback(partial(self._finish, len(batch)))

    def _finish(self, jobs: int, task: asyncio.Task[None]) -> None:
        self._running.remove(task)
        self._share = math.ceil(self._unfinished / self._threads)
        self._unfinished -= jobs
        self._dispatch()

    def _next_batch(self) -> list[_Job]:
        """Take the oldest job, and as many others for the same work as there is room for."""
        batch = [self._waiting.popleft()]
        room = _BATCH - _size(batch[0].lines)
        for _ in range(len(self._waiting)):
            job = self._waiting.popleft()
            if job.work == batch[0].work and (size := _size(job.lines)) <= room:
                batch.append(job)
                room -= size
            else:
                self._waiting.append(job)
        return batch

    async def _run(self, batch: list[_Job]) -> None:
        lines = [line for job in batch for line in job.lines]
        try:
            results = await asyncio.wrap_future(self._pool.submit(batch[0].work, lines))
        except Exception as error:
            if len(batch) > 1:  # One request's text must not fail the others.
                for job in batch:
                    await self._run([job])
            elif not batch[0].done.cancelled():
                batch[0].done.set_exception(error)
            return
        start = 0
        for job in batch:
            if not job.done.cancelled():
                job.done.set_result(results[start : start + len(job.lines)])
            start += len(job.lines)


def _size(lines: list[str]) -> int:
    return sum(map(len, lines)) + len(lines)


def _parts(lines: list[str]) -> Iterator[list[str]]:
    start = size = 0
    for index, line in enumerate(lines):
        size += len(line) + 1
        if size >= _BATCH or index == len(lines) - 1:
            yield lines[start : index + 1]
            start, size = index + 1, 0
