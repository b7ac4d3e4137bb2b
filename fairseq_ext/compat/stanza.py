"""Loads parts of Stanza without the rest, and reads its models.

Those are in torch's format from before zip files. torch now reads that format only by running
whatever code a file holds, and Stanza rightly forbids that. Our reader builds tensors and plain
containers, and nothing else.
"""

import codecs
import pickle
import zipfile
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, BinaryIO

import torch
from torch import Tensor

_MAGIC = 0x1950A86A20F9469CFC6C
_ALLOWED: dict[str, Any] = {
    "__builtin__.set": set,
    "_codecs.encode": lambda text, _: codecs.encode(text, "latin1"),
    "collections.Counter": Counter,
    "collections.OrderedDict": OrderedDict,
    "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
    "torch._utils._rebuild_tensor_v2": (
        lambda storage, start, size, stride, *_: Tensor.as_strided(storage, size, stride, start)
    ),
    "torch.BoolStorage": torch.bool,
    "torch.DoubleStorage": torch.float64,
    "torch.FloatStorage": torch.float32,
    "torch.HalfStorage": torch.float16,
    "torch.LongStorage": torch.int64,
}


def standalone_module(name: str) -> Any:
    """Load a module of `stanza.models.common` alone, since the package takes seconds to import."""
    package = find_spec("stanza")
    assert package and package.origin
    spec = spec_from_file_location(name, Path(package.origin).parent / f"models/common/{name}.py")
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@contextmanager
def reading_old_checkpoints() -> Iterator[None]:
    """Within the block, `torch.load` of a file in the old format uses our reader."""
    from unittest.mock import patch

    original = torch.load

    def load(path: str | Path, *args: Any, **options: Any) -> Any:
        return original(path, *args, **options) if zipfile.is_zipfile(path) else _read(Path(path))

    with patch.object(torch, "load", load):
        yield


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: BinaryIO, storages: dict[str, Tensor]) -> None:
        super().__init__(file)
        self._storages = storages

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _ALLOWED:
            raise pickle.UnpicklingError(f"it would run {module}.{name}")
        return _ALLOWED[f"{module}.{name}"]

    def persistent_load(self, identity: Any) -> Tensor:
        _, dtype, key, _, size, _ = identity
        return self._storages.setdefault(key, torch.empty(size, dtype=dtype))


def _read(path: Path) -> Any:
    """Read five pickles, the fourth of which is the content, and then the tensors' bytes."""
    storages: dict[str, Tensor] = {}
    with path.open("rb") as file:
        magic, _, _, content, keys = (_Unpickler(file, storages).load() for _ in range(5))
        if magic != _MAGIC or sorted(keys) != sorted(storages):
            raise pickle.UnpicklingError("it is not a checkpoint")
        for key in keys:
            file.read(8)  # its size again
            buffer = storages[key].view(torch.uint8).numpy()
            if file.readinto(buffer.data) != len(buffer):
                raise pickle.UnpicklingError("it is cut short")
    return content
