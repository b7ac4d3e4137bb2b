"""Batches that carry their reference translations as text."""

from pathlib import Path
from typing import Any

from fairseq.data import BaseWrapperDataset, FairseqDataset

from fairseq_ext.text.files import read_lines


class WithReferences(BaseWrapperDataset):
    """The token numbers won't do as references: they have `<unk>` for every new word."""

    def __init__(self, dataset: FairseqDataset, text: Path) -> None:
        super().__init__(dataset)
        self._lines = read_lines(text)

    def collater(self, samples: list[dict[str, Any]]) -> dict[str, Any]:
        batch = self.dataset.collater(samples)
        if batch:
            batch["references"] = [self._lines[number] for number in batch["id"].tolist()]
        return batch

    def num_tokens_vec(self, indices: Any) -> Any:
        return self.dataset.num_tokens_vec(indices)
