"""A recipe's stages: each runs only if its command or its inputs have changed since it finished."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from fairseq_ext.errors import InputError
from fairseq_ext.storage import MANIFEST, listed_files, read_json, write_json

_STATE_FOLDER = ".stages"


@dataclass(frozen=True)
class Stage:
    #: The file or folder that the command writes.
    output: Path
    #: Files, folders or corpus prefixes that it reads. Words that name none are ignored.
    inputs: Sequence[str]
    command: Sequence[str]

    @property
    def log(self) -> Path:
        return self._record.with_suffix(".log")

    @property
    def _record(self) -> Path:
        return self.output.parent / _STATE_FOLDER / f"{self.output.name}.json"

    @property
    def _shelves(self) -> Path:
        return self._record.with_suffix(".earlier")

    def run(self, show: Callable[[str], None]) -> int | None:
        """The command's exit status, or None if its output is up to date.

        `show` gets each line that it prints. An interrupted command is run again on what it
        left, so training resumes.
        """
        if not self._record.exists() and os.path.lexists(self.output) and not self._is_empty():
            raise InputError(f"{self.output} was not written by a recipe; choose another --out")
        self._record.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("a", encoding="utf-8", buffering=1) as log:
            try:
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:  # Some network file systems have no locks.
                if isinstance(error, BlockingIOError):
                    raise InputError(f"another run is still writing {self.output}") from None
            return self._run_alone(log, show)

    def _run_alone(self, log: TextIO, show: Callable[[str], None]) -> int | None:
        record = {"command": self._portable_command(), "inputs": self._input_digest()}
        self._switch_to(record)
        if read_json(self._record) == record | {"output": self._output_sizes()}:
            return None

        write_json(self._record, record)
        status = self._execute(log, show)
        if status == 0:
            write_json(self._record, record | {"output": self._output_sizes()})
            shutil.rmtree(self._shelves, ignore_errors=True)
        return status

    def _switch_to(self, record: dict[str, str]) -> None:
        """Shelve the checkpoints of other settings, and bring back any shelved for these.

        Training must not resume from them, but a mistyped flag mustn't cost them either.
        """
        earlier = read_json(self._record) if self._record.exists() else {}
        if record.items() - earlier.items():
            if earlier:
                self._shelf(earlier).mkdir(parents=True, exist_ok=True)
                _move_checkpoints(self.output, self._shelf(earlier))
                write_json(self._shelf(earlier) / "record.json", earlier)
            shelved = self._shelf(record) / "record.json"
            write_json(self._record, read_json(shelved) if shelved.exists() else record)
        if self._shelf(record).exists():
            _move_checkpoints(self._shelf(record), self.output)

    def _shelf(self, record: dict[str, str]) -> Path:
        settings = record["command"] + record["inputs"]
        return self._shelves / hashlib.sha256(os.fsencode(settings)).hexdigest()[:16]

    def _execute(self, log: TextIO, show: Callable[[str], None]) -> int:
        with subprocess.Popen(
            self.command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            pass_fds=[log.fileno()],  # It keeps the lock, should it outlive us.
        ) as process:
            try:
                for line in process.stdout or ():
                    log.write(line)
                    show(line.rstrip("\n"))
            except BaseException:
                process.kill()
                raise
        return process.returncode

    def _portable_command(self) -> str:
        """The command with its paths relative to the output, so that the folder can move."""
        here = self.output.parent
        words = (os.path.relpath(word, here) if "/" in word else word for word in self.command)
        return "\n".join(words)

    def _input_digest(self) -> str:
        digest = hashlib.sha256()
        for word in self.inputs:
            for path in _files(Path(word.rpartition("=")[2] if word.startswith("--") else word)):
                with path.open("rb") as stream:
                    digest.update(hashlib.file_digest(stream, "sha256").digest())
        return digest.hexdigest()

    def _output_sizes(self) -> str:
        files = _files(self.output) if self.output.exists() else ()
        return ", ".join(f"{path.name} {path.stat().st_size}" for path in files)

    def _is_empty(self) -> bool:
        return self.output.is_dir() and not any(self.output.iterdir())


def _move_checkpoints(source: Path, destination: Path) -> None:
    for checkpoint in list(source.glob("checkpoint*.pt")):
        destination.mkdir(parents=True, exist_ok=True)
        shutil.move(checkpoint, destination / checkpoint.name)


def _files(path: Path) -> Iterator[Path]:
    """The file itself, or the files in the folder and those that have `path` as their prefix."""
    if path.is_file():
        yield path
        return
    if (path / MANIFEST).is_file():  # One of ours, in which a stray file means nothing.
        listed = (path / name for name in [MANIFEST, *listed_files(path)])
        yield from sorted(filter(Path.is_file, listed))
        return
    prefix = path.name.removesuffix(".") + "."
    beside = (file for file in path.parent.glob("*") if file.name.startswith(prefix))
    inside = [*path.glob("*"), *path.glob("*/*/*.pt")]  # Stanza keeps its models that deep.
    yield from sorted(file for file in [*inside, *beside] if file.is_file())
