"""Dropout that spends one random byte on each unit. torch's CPU kernel draws a double."""

import numpy as np
import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """Stands in for the dropout module of any fairseq model.

    On a CPU the rate is rounded to 256ths, and the scale matches the rounded rate.
    """

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p
        self.apply_during_inference = False
        self._dropped_bytes = round(p * 256)

    def forward(self, x: Tensor, inplace: bool = False) -> Tensor:
        if self.p == 0 or not (self.training or self.apply_during_inference):
            return x
        if x.device.type != "cpu" or not 0 < self._dropped_bytes < 256:
            return nn.functional.dropout(x, self.p)
        # Seeded from torch, so that `--seed` and resuming govern the masks.
        generator = np.random.SFC64(int(torch.randint(1 << 62, ())))
        draws = generator.random_raw(x.numel() // 8 + 1).view(np.uint8)[: x.numel()]
        kept = torch.from_numpy((draws >= self._dropped_bytes).view(np.uint8))
        return x * kept.view(x.shape).to(x.dtype).mul_(256 / (256 - self._dropped_bytes))

    def make_generation_fast_(self, retain_dropout: bool = False, **unused: object) -> None:
        """Keep dropout on in search if `fairseq-generate --retain-dropout` asks for it."""
        self.apply_during_inference = retain_dropout

    def extra_repr(self) -> str:
        return f"p={self.p}"
