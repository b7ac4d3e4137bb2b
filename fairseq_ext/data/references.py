"""Batches that carry their reference translations as text."""

from pathlib import Path
from typing import Any

from fairseq.data import FairseqDataset

from fairseq_ext.data.annotated import Annotated
from fairseq_ext.formats.lines import read_lines


class WithReferences(Annotated):
    """Adds each pair's reference as text, since its tokens have `<unk>` for every new word."""

    def __init__(self, dataset: FairseqDataset, text: Path) -> None:
        super().__init__(dataset)
        self._lines = read_lines(text)

    def annotate(self, batch: dict[str, Any], numbers: list[int]) -> None:
        batch["references"] = [self._lines[number] for number in numbers]
