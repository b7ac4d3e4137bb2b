"""Sources and translations with their features and HTER."""

from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset

from fairseq_ext.quality.examples import Example
from fairseq_ext.quality.features import Features
from fairseq_ext.quality.regressor import padded, token_rows
from fairseq_ext.text.codec import TextCodec


class LabelledTranslations(FairseqDataset):
    def __init__(self, examples: list[Example], features: Features, codec: TextCodec) -> None:
        self._sources = token_rows([example.source for example in examples], codec.source)
        self._translations = token_rows([example.translation for example in examples], codec.target)
        self._features = torch.from_numpy(features).float()
        self._labels = torch.tensor([example.label for example in examples], dtype=torch.float32)
        self.sizes = np.maximum([*map(len, self._sources)], [*map(len, self._translations)])

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, number: int) -> int:
        return int(number)

    def num_tokens(self, number: int) -> int:
        return self.sizes[number]

    size = num_tokens

    def ordered_indices(self) -> Any:
        shuffled = np.random.permutation(len(self))  # fairseq seeds numpy around this call
        return shuffled[self.sizes[shuffled].argsort(kind="stable")]

    def collater(self, numbers: list[int]) -> dict[str, Any]:
        if not numbers:
            return {}
        inputs = {
            "numbers": numbers,
            "features": self._features[numbers],
            "sources": padded([self._sources[number] for number in numbers]),
            "translations": padded([self._translations[number] for number in numbers]),
        }
        tokens = int(self.sizes[numbers].sum())
        return {"net_input": inputs, "target": self._labels[numbers], "ntokens": tokens}
