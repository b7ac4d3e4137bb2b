"""`manifest.json`: a folder's kind, format version and files, and a model's engine."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, Self, get_args

import xxhash

from fairseq_ext.errors import InputError
from fairseq_ext.storage import version1
from fairseq_ext.storage.files import read_json, write_json

Kind = Literal[
    "data", "model", "parser", "estimator",
    "tokens", "tables", "vectors", "examples", "tuning", "test", "links", "context",
]  # fmt: skip

MANIFEST = "manifest.json"
FORMAT_VERSION = 2


def checksum(path: Path) -> str:
    """Hash a file's content with XXH3, to notice damage and edits."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()


@dataclass(frozen=True)
class StoredFile:
    """A file as it was written. What isn't known is None."""

    bytes: int | None = None
    xxh3: str | None = None

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(path.stat().st_size, checksum(path))

    def check(self, path: Path) -> None:
        """Raise unless `path` is still this file."""
        if not path.is_file():
            raise InputError(f"{path} is missing")
        if (size := path.stat().st_size) != self.bytes:
            raise InputError(
                f"{path} is truncated or changed: its size is {size}, not {self.bytes}"
            )
        if self.xxh3 and checksum(path) != self.xxh3:
            raise InputError(f"{path} is damaged or changed: its checksum is not the manifest's")


@dataclass(frozen=True)
class ModelKind:
    """Which engine runs a model, and between which languages."""

    engine: str
    directions: list[tuple[str, str]]  # the source's language tag, and the target's


@dataclass(frozen=True)
class Manifest:
    kind: Kind
    complete: bool
    files: dict[str, StoredFile]
    model: ModelKind | None = None

    def write(self, folder: Path) -> None:
        header = {"kind": self.kind, "version": FORMAT_VERSION, "complete": self.complete}
        files = {"files": {name: asdict(file) for name, file in self.files.items()}}
        write_json(folder / MANIFEST, header | (asdict(self.model) if self.model else {}) | files)

    @classmethod
    def read(cls, folder: Path) -> Self:
        stored = read_json(folder / MANIFEST)
        match stored:
            case {"kind": str(), "version": int(version)} if version > FORMAT_VERSION:
                raise InputError(
                    f"{folder} has format version {version}, but this release reads up to "
                    f"{FORMAT_VERSION}; upgrade fairseq-ext"
                )
            case {"version": 1, "files": dict()}:
                stored = version1.upgrade(stored, folder)
        try:
            return cls._parse(stored)
        except AttributeError, KeyError, TypeError, ValueError:
            raise InputError(f"{folder / MANIFEST} was not written by fairseq-ext") from None

    @classmethod
    def _parse(cls, stored: Any) -> Self:
        files = {name: StoredFile(**file) for name, file in stored["files"].items()}
        if stored["kind"] not in get_args(Kind) or any(Path(name).name != name for name in files):
            raise ValueError
        model = None
        if stored["kind"] == "model" and stored["complete"]:
            first, *others = ((str(source), str(target)) for source, target in stored["directions"])
            model = ModelKind(str(stored["engine"]), [first, *others])
        return cls(stored["kind"], bool(stored["complete"]), files, model)
