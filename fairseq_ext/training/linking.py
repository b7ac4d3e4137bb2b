"""Makes model folders out of finished ones, without copying their files where the disk allows."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from fairseq_ext.storage import ModelKind, check_folder, writing_folder
from fairseq_ext.translation.engines.several import part_of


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
    with writing_folder(out, "model", ModelKind("several", directions)):
        for number, model in enumerate(models):
            link_model(model, part_of(out, number))
