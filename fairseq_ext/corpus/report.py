"""A data folder's `report.json`: what `prepare` kept, dropped and repaired."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Self

from fairseq_ext.storage import read_json, write_json

REPORT_FILE = "report.json"


@dataclass(frozen=True)
class Report:
    pairs: dict[str, int]  # by split
    dropped: dict[str, dict[str, int]]  # by split and reason
    repaired: dict[str, int]  # lines, by what was done to them
    vocabulary: dict[str, int]  # by language
    #: Whether a few pairs to fine-tune on were all kept, and none held out.
    handful: bool

    def save(self, folder: Path) -> None:
        write_json(folder / REPORT_FILE, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read the report of a checked folder. One of version 1 lacks some of the fields."""
        stored = read_json(folder / REPORT_FILE)
        stored = {"dropped": {}, "repaired": {}, "vocabulary": {}, "handful": False} | stored
        return cls(**{field.name: stored[field.name] for field in fields(cls)})
