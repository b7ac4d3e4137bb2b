"""`fairseq-ext serve` on loopback: throughput against `translate`, latency, overload, and kills.

Every request holds one line. The clients run on the same machine. Run it when that is idle.
"""

import asyncio
import json
import random
import subprocess
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from libretranslatepy import LibreTranslateAPI

from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import check_folder
from fairseq_ext.text.languages import get_language
from fairseq_ext.translation.engines import open_engine
from fairseq_ext.translation.engines.base import Search
from fairseq_ext.translation.memory import Memory

PARTS = ["throughput", "latency", "overload", "kills"]


class Answer(NamedTuple):
    fields: dict[str, str]
    status: int
    body: bytes
    seconds: float


@dataclass
class Server:
    process: subprocess.Popen[str]
    port: int
    direction: tuple[str, str]

    async def ask(self, path: str, bodies: Iterator[dict[str, str]], clients: int) -> list[Answer]:
        """Each client sends its next request once it has its last answer."""
        answers = []
        languages = dict(zip(("source", "target"), self.direction, strict=True))

        async def client() -> None:
            with suppress(ConnectionError, asyncio.IncompleteReadError):
                reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
                for fields in bodies:
                    body, start = json.dumps(fields | languages), time.perf_counter()
                    writer.write(
                        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}"
                        f"\r\nContent-Type: application/json\r\n\r\n{body}".encode()
                    )
                    head = await reader.readuntil(b"\r\n\r\n")
                    length = int(head.partition(b"content-length:")[2].split()[0])
                    content = await reader.readexactly(length)
                    seconds = time.perf_counter() - start
                    answers.append(Answer(fields, int(head.split()[1]), content, seconds))
                writer.close()

        await asyncio.wait_for(asyncio.gather(*(client() for _ in range(clients))), 120)
        return answers

    def translate(self, lines: list[str], clients: int) -> list[Answer]:
        return asyncio.run(self.ask("/translate", ({"q": line} for line in lines), clients))


@contextmanager
def serving(model: Path, *options: str) -> Iterator[Server]:
    kind = check_folder(model, "model").model
    command = ["fairseq-ext", "serve", str(model), "--port=0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert kind and process.stdout
            address = next(line for line in process.stdout if line.startswith("listening on"))
            yield Server(process, int(address.rpartition(":")[2]), kind.directions[0])
        finally:
            process.terminate()


def percentiles(seconds: Sequence[float]) -> list[str]:
    return [f"{1000 * value:.1f}" for value in np.percentile(seconds, [50, 90, 99])]


def throughput(model: Path, lines: list[str], rounds: int = 3) -> None:
    """Both are timed after start-up and a first line, in turns. The median round is reported."""
    command = ["fairseq-ext", "translate", str(model)]
    ratios = []
    with serving(model) as server:
        for _ in range(rounds):
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
            ) as process:
                assert process.stdin and process.stdout
                print(lines[0], file=process.stdin, flush=True)
                process.stdout.readline()
                start = time.perf_counter()
                printed = process.communicate("\n".join(lines) + "\n")[0].split("\n")[:-1]
                direct = len(lines) / (time.perf_counter() - start)
            start = time.perf_counter()
            answers = server.translate(lines, 32)
            served = len(lines) / (time.perf_counter() - start)
            ratios.append((served / direct, direct, served, [each.seconds for each in answers]))
        expected = dict(zip(lines, printed, strict=True))
        same = sum(json.loads(a.body)["translatedText"] == expected[a.fields["q"]] for a in answers)
        api = LibreTranslateAPI(f"http://127.0.0.1:{server.port}")
        agreed = sum(api.translate(x, *server.direction) == expected[x] for x in lines[:100])
    ratio, direct, served, seconds = sorted(ratios)[rounds // 2]
    header = ["translate lines/s", "32 clients lines/s", "ratio", "p50 ms", "p90 ms", "p99 ms"]
    row = [f"{direct:,.0f}", f"{served:,.0f}", f"{ratio:.2f}", *percentiles(seconds)]
    print(markdown_table(header, [row]))
    print("ratio in each round:", *(f"{each[0]:.2f}" for each in ratios))
    print(f"as `translate` prints: {same:,} of {len(lines):,}; by libretranslatepy {agreed} of 100")


def latency(model: Path, lines: list[str]) -> None:
    """The 300 shortest lines, one at a time, against the bare engine with no text handling."""
    short, own, served = sorted(lines, key=len)[:300], [], []
    with serving(model) as server:
        kind = check_folder(model, "model").model
        assert kind
        engine = open_engine(kind.engine, model, server.direction, None, False)
        for start in range(0, len(short), 50):
            for line in short[start : start + 50]:
                began = time.perf_counter()
                engine.translate([line], Search())
                own.append(time.perf_counter() - began)
            served += [each.seconds for each in server.translate(short[start : start + 50], 1)]
    rows = [["engine", *percentiles(own)], ["server", *percentiles(served)]]
    print(markdown_table(["one short line", "p50 ms", "p90 ms", "p99 ms"], rows))


def overload(model: Path, lines: list[str]) -> None:
    with serving(model) as server:
        for what, answers in (
            ("600 clients", server.translate(lines[:3000], 600)),
            ("200,000 characters", server.translate(["a" * 200_000], 1)),
            ("32 clients afterwards", server.translate(lines[:300], 32)),
        ):
            print(f"{what}: {dict(Counter(answer.status for answer in answers))}")


def kills(model: Path, lines: list[str], rounds: int = 5) -> None:
    """SIGKILL at a random moment while eight clients correct, then start again on the same file."""
    draw, numbers = random.Random(1), count()
    corrections = ({"q": f"{lines[n % len(lines)]} {n}", "s": f"={n:x}"} for n in numbers)

    async def correct_until_killed(server: Server) -> list[Answer]:
        asyncio.get_running_loop().call_later(draw.uniform(0.3, 0.6), server.process.kill)
        return await server.ask("/suggest", islice(corrections, 10_000), 8)

    with TemporaryDirectory() as scratch:
        path, acknowledged = Path(scratch, "memory.tsv"), []
        for _ in range(rounds):
            with serving(model, f"--memory={path}") as server:
                answers = asyncio.run(correct_until_killed(server))
            acknowledged += [answer.fields for answer in answers if answer.status == 200]
        source, target = map(get_language, server.direction)
        memory = Memory.load([path], source, target)
    lost = sum(memory.find(each["q"]) != each["s"] for each in acknowledged)
    print(f"{rounds} kills: {len(acknowledged):,} corrections acknowledged, {lost} lost")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("text", type=Path, help="source lines")
    parser.add_argument("--lines", type=int, default=4000, help="distinct ones, drawn at random")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    distinct = list(dict.fromkeys(filter(None, map(str.strip, read_lines(args.text)))))
    lines = random.Random(1).sample(distinct, args.lines)
    for part in (throughput, latency, overload, kills):
        if part.__name__ in args.parts:
            part(args.model, lines)


if __name__ == "__main__":
    main()
