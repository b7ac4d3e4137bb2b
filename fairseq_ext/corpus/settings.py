"""The choices that decide what goes into a data folder."""

from dataclasses import dataclass

from fairseq_ext.text.codec import Rules, TextCodec

SPLITS = ("train", "valid", "test")


@dataclass(frozen=True)
class Settings:
    source: Rules
    target: Rules
    #: Whether both sides share their merges and dictionary. None: if they share a script.
    joint: bool | None = None
    merges: int | None = None
    max_length: int = 250
    max_ratio: float = 3.0
    percent: int = 100  # of the training pairs to keep
    encoding: str = "utf-8"
    target_encoding: str | None = None  # if it is not the source's
    columns: tuple[str, str] | None = None
    #: Whether to check that the sides translate each other.
    check_alignment: bool = False
    seed: int = 1
    #: Whether to teach the stand-ins for names and numbers.
    copy: bool = False
    #: Whether the data is for a model that is trained already, so that a few pairs will do.
    fine_tuning: bool = False
    #: A model whose vocabulary is kept. The rules and `copy` must be its own.
    model: TextCodec | None = None

    @property
    def sides(self) -> tuple[Rules, Rules]:
        return self.source, self.target
