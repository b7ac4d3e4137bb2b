"""Finds a Hugging Face model in a folder or on the hub. Nothing here imports torch."""

import sys
import threading
import time
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import constants, errors
from tqdm import tqdm

from fairseq_ext.errors import InputError

#: How long the hub may take to answer a request, and how long if the model is in the cache.
PATIENCE_SECONDS, _PATIENCE_WITH_COPY = 20.0, 3.0

_SECONDS_BETWEEN_LINES = 10  # of progress, where there is no terminal to redraw
_SMALL_FILES = (
    *("*.json", "*.model", "*.spm", "*.txt", "README.md", "LICEN[CS]E*"),
    *("[0-9]_*/config.json", "[0-9]_*/model.safetensors"),  # sentence-transformers' own layers
)
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # in order of preference


def fetch(name_or_folder: str | Path) -> Path:
    """Return the folder with a model's files, downloading those that the cache lacks.

    A model's Python files are never downloaded. A hub that doesn't answer is an `InputError`
    after `PATIENCE_SECONDS`, unless the cache has the model.
    """
    name = str(name_or_folder)
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    try:
        copy = _cached(name)
    except errors.HFValidationError:
        raise InputError(f"{name} is neither a folder nor the name of a model") from None
    try:
        return _Download(name).wait(_PATIENCE_WITH_COPY if copy else PATIENCE_SECONDS)
    except InputError:
        if copy:
            return copy
        raise


def _cached(name: str) -> Path | None:
    """Return the model's folder in the cache, if it is complete.

    Weights are downloaded last, so a copy that has them has the rest.
    """
    config = huggingface_hub.try_to_load_from_cache(name, "config.json")
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    return folder if any(any(folder.glob(weights)) for weights in _WEIGHTS) else None


def _wanted(files: Sequence[str]) -> list[str]:
    """Leave out copies of the weights in other formats, which can be several times their size."""

    def matching(pattern: str) -> list[str]:
        return [f for f in files if fnmatch(f, pattern) and f.count("/") == pattern.count("/")]

    weights = next(filter(None, map(matching, _WEIGHTS)), [])
    return [file for pattern in _SMALL_FILES for file in matching(pattern)] + weights


class _Download(threading.Thread):
    """Runs beside the caller, since the client's own timeouts and retries add up to minutes."""

    def __init__(self, model: str) -> None:
        super().__init__(daemon=True)
        self._model = model
        self._asked = time.monotonic()
        #: Of the file that is arriving. None while a request is unanswered.
        self._progress: Any = None
        self._outcome: Path | Exception = FileNotFoundError("it has no model's files")

    def run(self) -> None:
        download = self

        class Progress(tqdm):  # type: ignore[type-arg]
            def __init__(self, *args: Any, **options: Any) -> None:
                options.pop("name", None)
                options.update(disable=False, leave=False)
                super().__init__(*args, **options)
                download._progress = self

            def display(self, *args: Any, **options: Any) -> None:
                if sys.stderr.isatty():
                    super().display(*args, **options)

        try:
            for file in _wanted(huggingface_hub.list_repo_files(self._model)):
                self._asked, self._progress = time.monotonic(), None
                path = huggingface_hub.hf_hub_download(self._model, file, tqdm_class=Progress)
                self._outcome = Path(path.removesuffix(file))
        except Exception as error:
            self._outcome = error

    def wait(self, patience: float) -> Path:
        self.start()
        shown = -float(_SECONDS_BETWEEN_LINES)
        while self.is_alive():
            self.join(0.1)
            now, progress = time.monotonic(), self._progress
            if progress is None and now - self._asked > patience:
                raise self._failure(f"no answer in {patience:.0f} seconds")
            is_large = progress is not None and (progress.total or 0) > 10**7
            if is_large and not sys.stderr.isatty() and now - shown > _SECONDS_BETWEEN_LINES:
                sizes = f"{progress.n / 1e6:,.0f} of {progress.total / 1e6:,.0f} MB"
                print(f"Downloading {self._model}: {sizes}", file=sys.stderr, flush=True)
                shown = now
        match self._outcome:
            case Path():
                return self._outcome
            case errors.GatedRepoError():
                raise self._failure("accept its terms there, and set HF_TOKEN")
            case errors.RepositoryNotFoundError():
                raise self._failure("there is no such model, and no such folder here")
        raise self._failure(" ".join(str(self._outcome).split())[:200].rstrip("."))

    def _failure(self, reason: str) -> InputError:
        return InputError(
            f"can't download {self._model} from {constants.ENDPOINT}: {reason}. Set HF_ENDPOINT "
            "to a mirror that you can reach, or download the model elsewhere and give its folder"
        )
