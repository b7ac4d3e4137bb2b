"""Datasets that add something about each sentence to another dataset's batches."""

from typing import Any

from fairseq.data import BaseWrapperDataset


class Annotated(BaseWrapperDataset):
    def annotate(self, batch: dict[str, Any], numbers: list[int]) -> None:
        """Add to `batch`. `numbers` says which sentence is in each row."""
        raise NotImplementedError

    def collater(self, samples: list[dict[str, Any]]) -> dict[str, Any]:
        batch = self.dataset.collater(samples)
        if batch:
            self.annotate(batch, batch["id"].tolist())
        return batch

    def num_tokens_vec(self, indices: Any) -> Any:
        return self.dataset.num_tokens_vec(indices)
