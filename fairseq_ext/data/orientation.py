"""Phrase pairs and their orientations, in batches."""

from collections.abc import Sequence
from typing import Any

import torch
from fairseq.data import FairseqDataset
from torch import Tensor

from fairseq_ext.data.phrase_examples import Examples, Phrases


def phrase_batch(phrases: Phrases, rows: list[int] | slice) -> dict[str, Tensor]:
    words = phrases.words[rows]
    words = words[:, words.any(axis=0)]
    return {
        "words": torch.from_numpy(words).long(),
        "word_vectors": torch.from_numpy(phrases.word_vectors[words]),
        "vectors": torch.from_numpy(phrases.vectors[rows]),
    }


class OrientationDataset(FairseqDataset):
    """Serves phrase pairs. An item is only its number, and counts as one token."""

    def __init__(self, examples: Examples) -> None:
        self.examples = examples

    def __len__(self) -> int:
        return len(self.examples.labels)

    def __getitem__(self, index: int) -> int:
        return index

    def num_tokens(self, index: int) -> int:
        return 1

    size = num_tokens

    def collater(self, samples: Sequence[int]) -> dict[str, Any]:
        if not (rows := list(samples)):
            return {}
        return {
            "id": torch.tensor(rows),
            "net_input": {"sides": [phrase_batch(side, rows) for side in self.examples.sides]},
            "target": torch.from_numpy(self.examples.labels[rows]),
        }
