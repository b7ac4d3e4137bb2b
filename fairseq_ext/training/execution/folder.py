"""A run's folder: locked while the run lasts, and left with a script that repeats it."""

import fcntl
import platform
import shlex
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

from fairseq_ext.errors import InputError
from fairseq_ext.storage import replacing
from fairseq_ext.training.execution.stages import STATE_FOLDER, check_ours

_SCRIPT = "repeat.sh"
_HEADER = "#!/usr/bin/env bash\n# Repeats this run: here, or in the folder that you give.\n"
_LIBRARIES = "fairseq-ext fairseq torch ctranslate2 transformers numpy sacrebleu"


@cache
def versions() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES.split())
    system = f"{platform.system()} {platform.machine()}"
    return f"{libraries}, Python {platform.python_version()} on {system}"


class RunFolder:
    def __init__(self, path: Path, command: Sequence[str], user_flags: Sequence[str]) -> None:
        """`command` started the run, but lacks its `--out` and the flags after `--`."""
        self.path = path
        flags = f" -- {shlex.join(user_flags)}" if user_flags else ""
        self._script = [
            'out=${1:-$(dirname -- "$0")}',
            "[[ $out == /* ]] || out=$PWD/$out",
            f"cd {shlex.quote(str(Path.cwd()))} || exit",
            f'exec {shlex.join(command)} --out "$out"{flags}',
            "",
            "# The recipe ran these commands.",
        ]
        self._versions = ""
        self._lock: BinaryIO | None = None

    def check(self) -> None:
        """Raise now for a file that would be in the way only after the training."""
        for name in ("model", "results.md", "report.html"):
            check_ours(self.path / name)
        script = self.path / _SCRIPT
        if script.exists() and not script.read_bytes().startswith(_HEADER.encode()):
            raise InputError(f"{script} was not written by a recipe; choose another --out")

    def lock(self) -> None:
        """Keep other runs out until this process and its forks have ended."""
        if self._lock:
            return
        (self.path / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
        self._lock = (self.path / STATE_FOLDER / "lock").open("ab")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"another run is still using {self.path}; wait for it, or choose another --out"
            ) from None
        except OSError:  # Some network file systems have no locks.
            pass
        if not (self.path / _SCRIPT).exists():  # A mistyped command must not replace a good one.
            self.write_script()

    def note(self, command: Sequence[str], its_versions: str) -> None:
        """Add a stage's command to the script, under the versions that ran it."""
        if its_versions != self._versions:
            self._script += ["", f"# With {its_versions}:"]
            self._versions = its_versions
        self._script.append(shlex.join(command))

    def write_script(self) -> None:
        lines = self._script if self._versions else [*self._script[:-1], f"# With {versions()}."]
        with replacing(self.path / _SCRIPT) as partial:
            partial.write_text(_HEADER + "\n".join(["", *lines, ""]), "utf-8", "surrogateescape")
            partial.chmod(partial.stat().st_mode | 0o111)
