"""Lets a model take its parent's weights although its vocabulary has grown."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_ext.corpus.vocabulary import GROWTH_FILE
from fairseq_ext.storage import read_json


def accept_parent_weights(model: nn.Module, data: Path) -> None:
    """If `prepare --from` added pieces to `data`, give each a row when the weights are loaded."""
    if not (data / GROWTH_FILE).is_file():
        return
    sizes = read_json(data / GROWTH_FILE)

    def grow(module: nn.Module, weights: dict[str, Tensor], *unused: Any) -> None:
        for name, own in module.state_dict().items():
            if name in weights and own.dim() and [len(weights[name]), len(own)] in sizes:
                weights[name] = _grown(weights[name], len(own))

    model.register_load_state_dict_pre_hook(grow)


def _grown(table: Tensor, rows: int) -> Tensor:
    """Add rows to a table, near the mean of its rarer half, so that new pieces start unlikely."""
    rare, shape = table[len(table) // 2 :], (rows - len(table), *table.shape[1:])
    noise = torch.randn(shape, generator=torch.Generator().manual_seed(0))  # alike for tied tables
    return torch.cat([table, rare.mean(0) + 0.5 * rare.std(0) * noise])
