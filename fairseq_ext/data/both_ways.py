"""Batches that carry the same pairs in the other direction too."""

from typing import Any

from fairseq.data import FairseqDataset

from fairseq_ext.data.annotated import Annotated


class BothWays(Annotated):
    def __init__(self, dataset: FairseqDataset, turned: FairseqDataset) -> None:
        super().__init__(dataset)
        self._turned = turned

    def annotate(self, batch: dict[str, Any], numbers: list[int]) -> None:
        batch["turned"] = self._turned.collater([self._turned[number] for number in numbers])
