"""Reads what fairseq's commands print: the figures in a JSON log, and translations."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import read_lines

_ENTRY = re.compile(r"\| INFO \| (train_inner|train|valid) \| (\{.*\})$")
_HYPOTHESIS = re.compile(r"([HD])-([0-9]{1,9})\t[^\t]*\t(.*)")


@dataclass(frozen=True)
class LogEntry:
    #: "train_inner" for the last few updates, "train" for an epoch, or "valid".
    kind: str
    figures: dict[str, float]

    @property
    def updates(self) -> int:
        return int(self.figures["num_updates"])


def read_entry(line: str) -> LogEntry | None:
    """Parse a line that `--log-format json` wrote. Any other line gives None."""
    if not (found := _ENTRY.search(line)):
        return None
    kind, figures = found[1], {}
    for name, value in json.loads(found[2]).items():
        if re.fullmatch(r"[-+.\de]+|nan|inf", str(value)):
            figures[name.removeprefix(f"{kind}_")] = float(value)
    return LogEntry(kind, figures) if {"num_updates", "loss"} <= figures.keys() else None


def read_history(lines: Iterable[str], kind: str) -> list[LogEntry]:
    """Return a log's entries of one kind, without those that resuming from a checkpoint undid."""
    history: list[LogEntry] = []
    for entry in filter(None, map(read_entry, lines)):
        if entry.kind == kind:
            while history and history[-1].updates >= entry.updates:
                history.pop()
            history.append(entry)
    return history


@dataclass(frozen=True)
class Generated:
    """The best translation of each sentence, in the test set's order."""

    pieces: list[str]
    text: list[str]


def read_generated(path: Path) -> Generated:
    """Read fairseq-generate's lines, tagged `H-7` (pieces) or `D-7` (text) and in batch order."""
    found: dict[str, dict[int, str]] = {"H": {}, "D": {}}
    for line in read_lines(path):
        if tagged := _HYPOTHESIS.fullmatch(line):
            found[tagged[1]].setdefault(int(tagged[2]), tagged[3])
    numbers = range(len(found["H"]))
    if not numbers or any(lines.keys() != set(numbers) for lines in found.values()):
        raise InputError(f"{path} is not the whole output of fairseq-generate")
    return Generated(*([lines[number] for number in numbers] for lines in found.values()))
