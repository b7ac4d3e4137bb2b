"""The interface of every kind of estimator, and the loading of one from its folder."""

from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypedDict, runtime_checkable

from fairseq_ext.errors import InputError, loading
from fairseq_ext.quality.words import Words
from fairseq_ext.storage import check_folder, read_json, write_json

_FILE = "estimator.json"
# Each takes seconds to import, and a folder needs only one.
_HOMES = {"svr": "SVR", "regressor": "Regressor", "cross_encoder": "CrossEncoder"}


class Estimator(Protocol):
    def predict(self, sources: list[Words], translations: list[Words]) -> list[float]:
        """Predict HTER from 0 to 1, for pairs that have words on both sides."""


class Doubt(TypedDict):
    """A word to check, and the characters of the translation at which it starts and ends."""

    word: str
    start: int
    end: int


class Judgement(NamedTuple):
    hter: float
    #: For each word of the translation, whether to check it.
    doubts: list[bool]


@runtime_checkable
class WordEstimator(Protocol):
    def judge(self, sources: list[Words], translations: list[Words]) -> list[Judgement]:
        """Like `predict`, and say which words are likely to need editing."""


class Description(NamedTuple):
    system: str
    source_lang: str
    target_lang: str
    settings: dict[str, Any]

    def save(self, folder: Path) -> None:
        write_json(folder / _FILE, self._asdict())


def describe(folder: Path) -> Description:
    check_folder(folder, "estimator")
    match read_json(folder / _FILE):
        case {
            "system": str(system),
            "source_lang": str(source),
            "target_lang": str(target),
            "settings": dict(settings),
        } if system in _HOMES:
            return Description(system, source, target, settings)
    raise InputError(f"{folder / _FILE} is damaged")


def load(folder: Path, found: Description, device: str | None) -> Estimator:
    kind = getattr(import_module(f"fairseq_ext.quality.{found.system}"), _HOMES[found.system])
    with loading(str(folder)):
        return kind.load(folder, device, **found.settings)
