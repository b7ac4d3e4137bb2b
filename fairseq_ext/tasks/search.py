"""Beam search in which a sentence's translation doesn't depend on its batch mates."""

import math
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.search import BeamSearch
from torch import Tensor


class OwnLengthBeamSearch(BeamSearch):
    """Ends each hypothesis by `a · source length + b`, and never writes `<unk>` or `<s>`.

    fairseq measures that limit by the longest source in the batch.
    """

    needs_src_lengths = True

    def __init__(self, dictionary: Dictionary, a: float, b: int) -> None:
        super().__init__(dictionary)
        self._a, self._b = a, b
        self._not_text = [dictionary.unk(), dictionary.bos()]

    def step(self, step: int, lprobs: Tensor, *args: Any) -> tuple[Tensor, Tensor, Tensor]:
        """`lprobs` is `sentences × beam × vocabulary`."""
        lprobs[:, :, self._not_text] = -math.inf
        if step > 0 and (ended := step + 1 > self._a * self.src_lengths + self._b).any():
            others = torch.arange(lprobs.size(2), device=lprobs.device) != self.eos
            lprobs.masked_fill_(ended[:, None, None] & others, -math.inf)
        return super().step(step, lprobs, *args)
