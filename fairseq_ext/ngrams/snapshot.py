"""A binary copy of an ARPA file, kept beside it, that loads without parsing."""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.errors import InputError, loading
from fairseq_ext.ngrams.model import IMPOSSIBLE, MARKERS, Level, NgramModel
from fairseq_ext.storage import replacing


def snapshot_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.npz")


def write_snapshot(model: NgramModel, path: Path) -> None:
    """Save `model` beside its ARPA file, for `read_arpa` to use while that file is unchanged."""
    with replacing(snapshot_of(path)) as partial, partial.open("wb") as stream:
        np.savez(stream, _checksum(path), *to_arrays(model))


def read_snapshot(path: Path) -> NgramModel | None:
    """Load the snapshot of an ARPA file, or return None if it is missing, stale or damaged."""
    snapshot = snapshot_of(path)
    with suppress(InputError), loading(str(snapshot)), np.load(snapshot) as stored:
        if sum(member.file_size for member in stored.zip.infolist()) > snapshot.stat().st_size:
            return None  # Ours are not compressed, and this could unpack to any size.
        checksum, *arrays = stored.values()
        if checksum == _checksum(path):
            return from_arrays(*arrays)
    return None


def to_arrays(model: NgramModel) -> list[NDArray[Any]]:
    words = np.frombuffer("\n".join(model.words).encode(), np.uint8)
    return [words, *(column for level in model.levels for column in level)]


def from_arrays(words: NDArray[Any], *columns: NDArray[Any]) -> NgramModel | None:
    """Undo `to_arrays`, or return None if no model could have given these."""
    levels = [Level(*columns[start : start + 3]) for start in range(0, len(columns), 3)]
    model = NgramModel(words.tobytes().decode().split("\n"), levels)
    return model if _is_sound(model) else None


def _is_sound(model: NgramModel) -> bool:
    """Whether an ARPA file could have given this. The decoder follows its keys unchecked."""
    sizes = [1, *(len(level.keys) for level in model.levels)]
    if tuple(model.words[: len(MARKERS)]) != MARKERS or sizes[1:2] != [len(model.words)]:
        return False
    return all(
        {column.shape for column in level} == {(len(level.keys),)}
        and [column.dtype for column in level] == [np.int64, np.float32, np.float32]
        and ((level.keys >= 0) & (level.keys < histories * len(model.words))).all()
        and (np.diff(level.keys) > 0).all()
        and (np.abs(level[1:]) <= -IMPOSSIBLE).all()
        for histories, level in zip(sizes, model.levels, strict=False)
    )


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
