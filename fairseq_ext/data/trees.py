"""Batches that carry the dependency trees of their sources."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fairseq_ext.data.annotated import Annotated
from fairseq_ext.text.codec import PAD
from fairseq_ext.text.trees import Links


def lay_out(links: Sequence[Links], real: Tensor) -> Tensor:
    """Pad the sentences' links to `batch × length × 2`, following the tokens' mask `real`."""
    grid = real.new_zeros(*real.shape, 2, dtype=torch.int16)
    grid[real] = torch.from_numpy(np.concatenate(links)).to(real.device)
    return grid


class WithTrees(Annotated):
    def __init__(self, dataset: Annotated, trees: Path) -> None:
        super().__init__(dataset)
        self._links = np.split(np.load(trees), np.cumsum(dataset.sizes[:, 0])[:-1])

    def annotate(self, batch: dict[str, Any], numbers: list[int]) -> None:
        real = batch["net_input"]["src_tokens"] != PAD
        batch["net_input"]["src_trees"] = lay_out([self._links[n] for n in numbers], real)
