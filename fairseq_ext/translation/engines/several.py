"""The `several` engine: a model folder that holds another for each of its directions."""

from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.storage import Manifest, check_folder
from fairseq_ext.translation import engines
from fairseq_ext.translation.engines.base import Engine


def part_of(folder: Path, number: int) -> Path:
    """Name the model of one of the manifest's directions, counted from 0."""
    return folder / f"direction{number + 1}"


def open_engine(
    folder: Path, direction: tuple[str, str], device: str | None, exact: bool
) -> Engine:
    whole = Manifest.read(folder).model
    assert whole
    part = part_of(folder, whole.directions.index(direction))
    kind = check_folder(part, "model").model
    if not kind or kind.engine == "several" or kind.directions != [direction]:
        raise InputError(f"{part} is not the model from {' to '.join(direction)} that was there")
    return engines.open_engine(kind.engine, part, direction, device, exact)
