"""Makes model folders out of finished ones, without copying their files where the disk allows."""

import os
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from fairseq_ext.storage import (
    MANIFEST,
    ModelKind,
    check_folder,
    checksum,
    remove_folder,
    write_json,
    writing_folder,
)
from fairseq_ext.translation.engines.several import part_of

#: In a folder of several models: their checksums, so that its own files change when they do.
PARTS_FILE = "parts.json"


def link_model(model: Path, out: Path) -> None:
    """Write the model folder `out`, sharing the files of `model` where the disk can."""
    manifest = check_folder(model, "model")
    with writing_folder(out, "model", manifest.model) as folder:
        for name in manifest.files:
            try:
                os.link(model / name, folder / name)
            except OSError:
                shutil.copyfile(model / name, folder / name)


def join_models(models: Sequence[Path], out: Path) -> None:
    """Write a model folder with the direction of each of `models`."""
    kinds = [check_folder(model, "model").model for model in models]
    directions = [kind.directions[0] for kind in kinds if kind]
    with writing_folder(out, "model", ModelKind("several", directions)) as folder:
        for number, model in enumerate(models):
            link_model(model, part_of(out, number))
        write_json(folder / PARTS_FILE, [checksum(model / MANIFEST) for model in models])


def remove_parts(model: Path) -> None:
    """Delete the directions that `join_models` left in what is now a model of one direction."""
    for number in count():
        if not (part_of(model, number) / MANIFEST).is_file():
            return
        remove_folder(part_of(model, number))
