"""Where an imported model came from, its licence, and how it is told which languages to use."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from fairseq_ext.errors import loading
from fairseq_ext.storage import listed_files, read_json, write_json

ENGINE = "pretrained"
#: The publisher's own words, which travel with every model made from theirs.
CARD, LICENCE_TEXT = "MODEL_CARD.md", "MODEL_LICENSE.txt"

_FILE = "origin.json"


@dataclass(frozen=True)
class Origin:
    name: str
    #: As the model card names it, such as `cc-by-nc-4.0`. None if it names none.
    licence: str | None
    #: The pieces that begin every source, and those that begin every translation.
    source_prefix: list[str]
    target_prefix: list[str]
    #: How many pieces at the end of the vocabulary are our own, and have yet to be trained.
    new_pieces: int = 0

    def save(self, folder: Path) -> None:
        write_json(folder / _FILE, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        with loading(str(folder / _FILE)):
            return cls(**read_json(folder / _FILE))

    @staticmethod
    def files(folder: Path) -> list[Path]:
        return [folder / name for name in (_FILE, CARD, LICENCE_TEXT) if (folder / name).is_file()]

    @property
    def notice(self) -> str:
        """A sentence on the licence, for whoever imports, fine-tunes or distils the model."""
        if self.licence is None:
            return f"{self.name} names no licence. Ask its publisher before you use it."
        limit = ", which forbids commercial use" if "-nc" in self.licence.lower() else ""
        return f"{self.name} is under the licence {self.licence}{limit}."


def is_pretrained(folder: Path) -> bool:
    """Whether a model or data folder of ours is for an imported translator."""
    return _FILE in listed_files(folder)


def read_licence(published: Path) -> str | None:
    """Find the licence in the header of a Hugging Face folder's model card."""
    card = published / "README.md"
    text = card.read_text("utf-8-sig", "replace") if card.is_file() else ""
    header = re.match(r"\s*---\n(.*?)\n---", text, re.DOTALL)
    named = header and re.search(r"^license:[\s\-\[\"']*([\w.+-]+)", header[1], re.MULTILINE)
    return named[1] if named else None
