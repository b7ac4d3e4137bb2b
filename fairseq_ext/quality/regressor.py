"""An exported `qe_regressor`, which runs without fairseq."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fairseq_ext.modules.precision import default_device
from fairseq_ext.modules.regressor import RegressorNetwork, RegressorShape
from fairseq_ext.modules.weights import read_weights
from fairseq_ext.quality.features import FeatureModel
from fairseq_ext.quality.words import Words, as_line
from fairseq_ext.text.codec import MAX_PIECES, PAD, SideCodec, TextCodec

WEIGHTS = "regressor.safetensors"
_BATCH = 128


def token_rows(sentences: list[Words], codec: SideCodec) -> list[Tensor]:
    return [
        torch.tensor(codec.numbers(codec.encode(as_line(words, codec.language))[:MAX_PIECES]))
        for words in sentences
    ]


def padded(rows: list[Tensor]) -> Tensor:
    return pad_sequence(rows, batch_first=True, padding_value=PAD)


@dataclass(frozen=True)
class Regressor:
    codec: TextCodec
    network: RegressorNetwork
    features: FeatureModel | None

    @classmethod
    def load(cls, folder: Path, device: str | None, **shape: Any) -> Self:
        network = RegressorNetwork(RegressorShape(**shape))
        network.load_state_dict(read_weights(folder / WEIGHTS))
        features = FeatureModel.load(folder) if network.shape.features else None
        return cls(TextCodec.load(folder), network.to(default_device(device)).eval(), features)

    @torch.no_grad()
    def predict(self, sources: list[Words], translations: list[Words]) -> list[float]:
        device = self.network.output.weight.device
        sides = token_rows(sources, self.codec.source), token_rows(translations, self.codec.target)
        features = torch.zeros(len(sources), 0)
        if self.features:
            features = torch.from_numpy(self.features(sources, translations)).float()
        scores = torch.zeros(len(sources))
        for batch in torch.tensor(list(map(len, sides[0]))).argsort().split(_BATCH):
            tokens = (padded([side[n] for n in batch.tolist()]).to(device) for side in sides)
            scores[batch] = self.network(
                self.network.vectors(*tokens), features[batch].to(device)
            ).cpu()
        return scores.tolist()
