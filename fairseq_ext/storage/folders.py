"""Writes a folder without harming anyone else's files in it, and checks one before use."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.storage.manifest import MANIFEST, Kind, Manifest, ModelKind, StoredFile

_STAGING = ".fairseq-ext-partial"
_WRITTEN_BY = {
    "data": "fairseq-ext prepare",
    "model": "fairseq-ext export",
    "parser": "fairseq-ext parser train",
    "estimator": "fairseq-ext recipe quality_estimation",
    "links": "fairseq-ext hybrid align",
    "context": "fairseq-ext hybrid context",
    "tuning": "fairseq-ext smt tune",
} | {
    kind: f"fairseq-ext smt {kind}" for kind in ("tokens", "tables", "vectors", "examples", "test")
}


@contextmanager
def writing_folder(folder: Path, kind: Kind, model: ModelKind | None = None) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` if the block succeeds.

    Files from an earlier run are replaced. Any other file is left alone, and one that is in
    the way stops the run. A model folder needs `model`.
    """
    earlier = set(_read(folder, kind).files) if (folder / MANIFEST).exists() else set()
    created = not folder.exists()
    staging = folder / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        files = {path.name: StoredFile.of(path) for path in sorted(staging.iterdir())}
        for name in files:
            if name not in earlier and os.path.lexists(folder / name):
                raise InputError(f"{folder / name} would be overwritten; choose another --out")
        Manifest(kind, False, dict.fromkeys([*earlier, *files], StoredFile())).write(folder)
        for name in files:
            (staging / name).replace(folder / name)
        for name in earlier - files.keys():
            (folder / name).unlink(missing_ok=True)
        Manifest(kind, True, files, model).write(folder)
    finally:
        shutil.rmtree(staging)
        if created and not any(folder.iterdir()):
            folder.rmdir()


def check_folder(folder: Path, kind: Kind | None = None) -> Manifest:
    """Return the manifest of one of our folders, or raise unless every file is as written."""
    if not (folder / MANIFEST).is_file():
        if kind and (folder / kind / MANIFEST).is_file():
            raise InputError(f"{folder} is a recipe's folder; give {folder / kind}")
        problem = f"has no {MANIFEST}" if folder.exists() else "does not exist"
        raise InputError(
            f"{folder} {problem}; give a folder written by `{_WRITTEN_BY[kind or 'data']}`"
        )
    manifest = _read(folder, kind)
    if not manifest.complete:
        raise InputError(f"{folder} is unfinished; run `{_WRITTEN_BY[manifest.kind]}` again")
    for name, file in manifest.files.items():
        file.check(folder / name)
    return manifest


def remove_folder(folder: Path) -> None:
    """Delete our files in a folder, and the folder too unless it holds someone else's."""
    for name in [*listed_files(folder), MANIFEST]:
        (folder / name).unlink(missing_ok=True)
    if not any(folder.iterdir()):
        folder.rmdir()


def listed_files(folder: Path) -> list[str]:
    return list(Manifest.read(folder).files)


def _read(folder: Path, kind: Kind | None) -> Manifest:
    manifest = Manifest.read(folder)
    if kind not in (None, manifest.kind):
        raise InputError(f"{folder} is a folder of the kind `{manifest.kind}`, not `{kind}`")
    return manifest
