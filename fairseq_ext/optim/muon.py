"""`muon`: orthogonalised steps for a model's inner matrices, and AdamW for the rest."""

import re
from dataclasses import dataclass

from fairseq.optim import register_optimizer
from torch import nn

from fairseq_ext.modules.muon import Muon
from fairseq_ext.optim.fused_adam import FusedAdam, FusedAdamConfig

_INNER = "inner matrices"
_INNER_NAME = re.compile(r"\.(layers|lstm|attention)\.")


def mark_inner_matrices(model: nn.Module) -> None:
    """Mark the matrices that Muon steps: the layers', but not embeddings or the output layer.

    fairseq gives an optimiser no names, but keeps `param_group`, even on its fp32 copies.
    """
    for name, weight in model.named_parameters():
        if weight.dim() == 2 and _INNER_NAME.search(name):
            weight.param_group = _INNER  # type: ignore[attr-defined]


@dataclass
class MuonConfig(FusedAdamConfig):
    """Adam's flags. The learning rate and weight decay hold for both kinds of step."""


@register_optimizer("muon", dataclass=MuonConfig)
class FairseqMuon(FusedAdam):
    def _build(self, params: list[nn.Parameter]) -> Muon:
        groups = [
            {"params": [p for p in params if (getattr(p, "param_group", None) == _INNER) == inner]}
            for inner in (True, False)
        ]
        return Muon(groups, fused=True, **self.optimizer_config)

    @property
    def supports_flat_params(self) -> bool:
        return False
