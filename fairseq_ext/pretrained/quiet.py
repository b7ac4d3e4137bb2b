"""Loads transformers' models without running their code, and without its reports."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fairseq_ext.errors import loading

# Settings with which transformers would fetch code, or that tell where the model came from.
_UNWANTED_SETTINGS = ("implementation", "quantization", "auto_map", "kernel", "name_or_path")


def safe_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in settings.items()
        if not any(part in name for part in _UNWANTED_SETTINGS)
    }


@contextmanager
def loading_quietly(what: str) -> Iterator[None]:
    """Like `loading`, but without a report on the weights that we leave out on purpose."""
    import transformers

    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with loading(what), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        transformers.logging.set_verbosity(verbosity)
