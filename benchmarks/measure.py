"""What the benchmarks share: measuring a command with all its children, and making input."""

import os
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

SIDE_BY_SIDE = ["stock s", "our s", "ratio", "stock MB", "our MB"]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    #: Proportional set size summed over the processes, so shared pages count once.
    peak_megabytes: float
    output: str
    cpu_seconds: float = 0.0


def measure(
    command: Sequence[object], env: Mapping[str, str] | None = None, stdin: Path = Path(os.devnull)
) -> Measurement:
    with TemporaryFile("w+") as output, stdin.open("rb") as source:
        start, cpu_before = time.perf_counter(), _children_cpu()
        process = psutil.Popen(
            list(map(str, command)), stdin=source, stdout=output, stderr=output, env=env
        )
        peak = 0
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
                process.wait(0.5)
        seconds = time.perf_counter() - start
        output.seek(0)
        text = output.read()
    if process.wait():
        raise SystemExit(f"{command[0]} failed:\n{text[-2000:]}")
    return Measurement(seconds, peak / 1e6, text, _children_cpu() - cpu_before)


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def side_by_side(stock: Measurement, ours: Measurement) -> list[str]:
    """The cells under the `SIDE_BY_SIDE` headings."""
    seconds = (f"{run.seconds:.1f}" for run in (stock, ours))
    peaks = (f"{run.peak_megabytes:,.0f}" for run in (stock, ours))
    return [*seconds, f"{stock.seconds / ours.seconds:.2f}", *peaks]


def stretch(sides: list[list[str]], pairs: int) -> list[list[str]]:
    """So many different pairs, each two of the given ones joined. The second side is Chinese."""
    return list(map(list, stream_stretched(sides, pairs)))


def stream_stretched(sides: list[list[str]], pairs: int) -> Iterator[Iterator[str]]:
    """Yield each side of `stretch` line by line."""
    given = len(sides[0])
    chosen = random.Random(1).sample(range(given**2), pairs)
    for lines, between in zip(sides, (" ", ""), strict=True):
        yield (lines[n // given] + between + lines[n % given] for n in chosen)
