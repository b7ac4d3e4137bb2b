"""Folders that we write for users: versioned, whole or visibly unfinished, and never
at the cost of a file that someone else put there."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from fairseq_ext.errors import InputError

Kind = Literal[
    "data", "model", "parser", "estimator",
    "tokens", "tables", "vectors", "examples", "tuning", "test",
]  # fmt: skip

MANIFEST = "manifest.json"
FORMAT_VERSION = 1
_STAGING = ".fairseq-ext-partial"
_WRITTEN_BY = {
    "data": "fairseq-ext prepare",
    "model": "fairseq-ext export",
    "parser": "fairseq-ext parser train",
    "estimator": "fairseq-ext recipe quality_estimation",
    "tuning": "fairseq-ext smt tune",
} | {
    kind: f"fairseq-ext smt {kind}" for kind in ("tokens", "tables", "vectors", "examples", "test")
}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file, so it can't be replaced")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def copy_into(folder: Path, files: Iterable[Path]) -> None:
    for path in files:
        shutil.copyfile(path, folder / path.name)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(value, ensure_ascii=False, indent=2) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text("utf-8"))
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from None


@contextmanager
def writing_folder(folder: Path, kind: Kind) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` if the block succeeds.

    Files from an earlier run are replaced. Any other file is left alone, and
    one that is in the way stops the run.
    """
    earlier = set(_read_manifest(folder, kind)["files"]) if (folder / MANIFEST).exists() else set()
    created = not folder.exists()
    staging = folder / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        sizes = {path.name: path.stat().st_size for path in sorted(staging.iterdir())}
        for name in sizes:
            if name not in earlier and os.path.lexists(folder / name):
                raise InputError(f"{folder / name} would be overwritten; choose another --out")
        header = {"kind": kind, "version": FORMAT_VERSION}
        claimed = dict.fromkeys([*earlier, *sizes])
        write_json(folder / MANIFEST, header | {"complete": False, "files": claimed})
        for name in sizes:
            (staging / name).replace(folder / name)
        for name in earlier - sizes.keys():
            (folder / name).unlink(missing_ok=True)
        write_json(folder / MANIFEST, header | {"complete": True, "files": sizes})
    finally:
        shutil.rmtree(staging)
        if created and not any(folder.iterdir()):
            folder.rmdir()


def check_folder(folder: Path, kind: Kind | None = None) -> None:
    """Raise unless `folder` is one of ours, with every file at its full size."""
    if not (folder / MANIFEST).is_file():
        problem = f"has no {MANIFEST}" if folder.exists() else "does not exist"
        raise InputError(
            f"{folder} {problem}; give a folder written by `{_WRITTEN_BY[kind or 'data']}`"
        )
    manifest = _read_manifest(folder, kind)
    if not manifest.get("complete"):
        raise InputError(f"{folder} is unfinished; run `{_WRITTEN_BY[manifest['kind']]}` again")
    for name, size in manifest["files"].items():
        path = folder / name
        if not path.is_file():
            raise InputError(f"{path} is missing")
        if (found := path.stat().st_size) != size:
            raise InputError(f"{path} is truncated or changed: {found:,} bytes, not {size:,}")


def listed_files(folder: Path) -> list[str]:
    return list(_read_manifest(folder, None)["files"])


def _read_manifest(folder: Path, kind: Kind | None) -> dict[str, Any]:
    path = folder / MANIFEST
    manifest = read_json(path)
    match manifest:
        case {"kind": str(), "version": int(version)} if version > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {version}, but this release reads up to "
                f"{FORMAT_VERSION}; upgrade fairseq-ext"
            )
        case {"kind": str(found), "files": dict(files)} if found in _WRITTEN_BY and all(
            Path(name).name == name for name in files
        ):
            if kind not in (None, found):
                raise InputError(f"{folder} is a {found} folder, not a {kind} folder")
            return manifest
    raise InputError(f"{path} was not written by fairseq-ext")
