"""`qe_regressor`: predicts HTER from the sentence vectors of a trained `gru_pair`."""

from dataclasses import dataclass, field
from typing import Any, Self

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model
from fairseq.tasks import FairseqTask
from torch import Tensor

from fairseq_ext.modules.regressor import RegressorNetwork, RegressorShape
from fairseq_ext.quality import features


@dataclass
class QERegressorConfig(FairseqDataclass):
    gru_path: str = field(default="", metadata={"help": "a checkpoint of gru_pair"})
    mean_vectors: bool = field(
        default=False, metadata={"help": "read mean word vectors, not the GRUs' last states"}
    )
    with_features: bool = field(default=False, metadata={"help": "read the 17 features too"})
    fine_tune: bool = field(default=False, metadata={"help": "train the encoders further"})
    regressor_size: int = field(default=1024, metadata={"help": "of the hidden layer"})
    dropout: float = field(default=0.0, metadata={"help": "on the vectors and the hidden layer"})
    embed_dim: int = field(default=0, metadata={"help": "taken from --gru-path"})
    hidden_size: int = field(default=0, metadata={"help": "taken from --gru-path"})


@register_model("qe_regressor", dataclass=QERegressorConfig)
class QERegressor(BaseFairseqModel):
    def __init__(self, network: RegressorNetwork, frozen: bool) -> None:
        super().__init__()
        self.network = network
        self._frozen = frozen
        self._training_vectors: dict[int, Tensor] = {}
        network.encoders.requires_grad_(not frozen)
        for encoder in network.encoders if network.shape.mean_vectors else ():
            encoder.get_submodule("gru").requires_grad_(False)

    @classmethod
    def build_model(cls, cfg: QERegressorConfig, task: FairseqTask) -> Self:
        shape = RegressorShape(
            [len(task.source_dictionary), len(task.target_dictionary)],
            cfg.embed_dim,
            cfg.hidden_size,
            cfg.regressor_size,
            features.COUNT if cfg.with_features else 0,
            cfg.mean_vectors,
        )
        return cls(RegressorNetwork(shape, cfg.dropout), not cfg.fine_tune)

    def forward(self, numbers: list[int], features: Tensor, **tokens: Any) -> Tensor:
        """Predict HTER. `numbers` name the examples, so that frozen encoders read each only
        once."""
        if not (self._frozen and self.training):
            return self.network(self.network.vectors(**tokens), features)
        known = self._training_vectors
        if not all(number in known for number in numbers):
            self.network.encoders.eval()
            known.update(zip(numbers, self.network.vectors(**tokens), strict=True))
        return self.network(torch.stack([known[number] for number in numbers]), features)
