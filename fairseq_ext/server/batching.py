"""Gathers the lines of concurrent requests into batches for the one thread that translates."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

_Result = TypeVar("_Result")
Work = Callable[[list[str]], Sequence[_Result]]

#: The most characters in a batch: enough for full speed, and a fraction of a second's work.
_BATCH = 8000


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
    """Never waits for company: a batch is whatever arrived while the last was translated."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "translating")
        self._waiting: deque[_Job] = deque()
        self._draining: asyncio.Task[None] | None = None

    async def call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Run a function on the translating thread, between two batches."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)

    async def map(
        self, work: Work[_Result], lines: list[str], abandoned: Callable[[], Awaitable[bool]]
    ) -> list[_Result]:
        """Give a result for each line. A long request queues again after each batch, so that it
        doesn't hold up short ones, and stops if its client has `abandoned` it."""
        results: list[_Result] = []
        for part in _parts(lines):
            if results and await abandoned():
                raise ClientDisconnect
            self._waiting.append(job := _Job(work, part, asyncio.Future()))
            if not self._draining or self._draining.done():
                self._draining = asyncio.create_task(self._drain())
            results += await job.done
        return results

    async def _drain(self) -> None:
        while self._waiting:
            await self._run(self._next_batch())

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
        try:
            results = await self.call(batch[0].work, [x for job in batch for x in job.lines])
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
