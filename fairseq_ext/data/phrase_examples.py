"""The folder that `smt examples` writes and the `orientation` task reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.errors import InputError, loading
from fairseq_ext.storage import check_folder, read_json, write_json

_LAYOUT = "layout.json"


class Phrases(NamedTuple):
    """One side of some phrase pairs."""

    words: NDArray[np.int32]  # phrases × length: rows of `word_vectors`, padded with 0
    vectors: NDArray[np.float32]  # phrases × size
    word_vectors: NDArray[np.float32]


class SideLayout(NamedTuple):
    words: int
    size: int
    fingerprint: int  # of the word vectors


@dataclass(frozen=True)
class Layout:
    """Describes what a classifier reads and predicts. Its checkpoints hold a copy."""

    classes: int
    sides: list[SideLayout]  # the target, and perhaps the source

    def as_dict(self) -> dict[str, Any]:
        return {"classes": self.classes, "sides": list(map(list, self.sides))}

    @classmethod
    def from_dict(cls, stored: Any, path: Path) -> Self:
        try:
            return cls(stored["classes"], [SideLayout(*side) for side in stored["sides"]])
        except KeyError, TypeError:
            raise InputError(f"{path} does not belong to the orientation task") from None

    def save(self, folder: Path, word_vectors: Sequence[NDArray[np.float32]]) -> None:
        write_json(folder / _LAYOUT, self.as_dict())
        np.savez(folder / "word-vectors.npz", *word_vectors)

    @classmethod
    def load(cls, folder: Path) -> Self:
        check_folder(folder, "examples")
        return cls.from_dict(read_json(folder / _LAYOUT), folder / _LAYOUT)


@dataclass(frozen=True)
class Examples:
    sides: list[Phrases]
    #: Examples × directions × classes: a distribution, or zeros for a direction to be ignored.
    labels: NDArray[np.float32]

    def save(self, folder: Path, split: str) -> None:
        arrays = (array for side in self.sides for array in (side.words, side.vectors))
        np.savez(folder / f"{split}.npz", self.labels, *arrays)

    @classmethod
    def load(cls, folder: Path, split: str) -> Self:
        if split not in ("train", "valid", "test"):
            raise InputError(f"{folder} has no split named {split}")
        with (
            loading(f"the {split} examples of {folder}"),
            np.load(folder / f"{split}.npz") as stored,
            np.load(folder / "word-vectors.npz") as word_vectors,
        ):
            labels, *arrays = stored.values()
            return cls(
                list(map(Phrases, arrays[::2], arrays[1::2], word_vectors.values(), strict=True)),
                labels,
            )
