"""The searches that can run a model. A model folder's manifest names its engine.

Each is imported only if it is needed, because torch takes seconds to load.
"""

from importlib import import_module
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.translation.engines.base import Engine

#: Each engine's module, which has an `open_engine` like this one's, without `name`.
_MODULES = {
    "ctranslate2": "int8_search",
    "fairseq": "fairseq_search",
    "hybrid": "hybrid_search",
    "phrase_based": "phrase_search",
    "pretrained": "pretrained",
    "several": "several",
}


def open_engine(
    name: str, folder: Path, direction: tuple[str, str], device: str | None, exact: bool
) -> Engine:
    """Load a checked model folder, for one of its directions."""
    if name not in _MODULES:
        raise InputError(f"{folder} needs the engine {name!r}; upgrade fairseq-ext")
    return import_module(f"{__name__}.{_MODULES[name]}").open_engine(
        folder, direction, device, exact
    )
