"""Recognises the stages that version 0.1 recorded, so that its runs go on where they stopped."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from fairseq_ext.storage import MANIFEST
from fairseq_ext.training.execution.inputs import Inputs, files_in
from fairseq_ext.training.flags import Flags

_UNIMPORTANT = {"--out", "--save-dir", "--results-path", "--overridden-by"}


def is_same_work(record: dict[str, str], command: Sequence[str], inputs: Inputs) -> bool:
    """Whether the record is of the same options, in any order, and of the same input."""
    then, now = (dict(Flags(words).options) for words in (record["command"].split("\n"), command))
    paths = {name for name, values in now.items() if inputs.keys() & values}
    if any(then.get(name) != now.get(name) for name in {*then, *now} - paths - _UNIMPORTANT):
        return False
    digest = hashlib.sha256()
    for word, files in inputs.items():
        if word != command[0] and files:
            hashed = list(_hashed_files(Path(word)))
            if not set(files) <= set(hashed):
                return False
            for path in hashed:
                with path.open("rb") as stream:
                    digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest() == record["inputs"]


def is_finished(record: dict[str, str], output: Path) -> bool:
    """Whether the stage ended, and each file that is left has the size that it had then."""
    sizes = {f"{path.name} {path.stat().st_size}" for path in files_in(output)}
    written = record.get("output", "").split(", ")
    return "output" in record and (output.name == "checkpoints" or sizes.issuperset(written))


def shelves(checkpoints: Path) -> list[Path]:
    """List the folders in which checkpoints of version 0.1 were set aside, with their record."""
    patterns = f".stages/{checkpoints.name}.earlier/*", f"{checkpoints.name}-old*"
    found = (path for p in patterns for path in checkpoints.parent.glob(f"{p}/record.json"))
    return [path.parent for path in found if any(path.parent.glob("checkpoint*.pt"))]


def _hashed_files(path: Path) -> Iterator[Path]:
    if path.is_file() or (path / MANIFEST).is_file():
        yield from files_in(path)
        return
    prefix = path.name.removesuffix(".") + "."
    beside = (file for file in path.parent.glob("*") if file.name.startswith(prefix))
    yield from sorted(filter(Path.is_file, [*path.glob("*"), *path.glob("*/*/*.pt"), *beside]))
