"""Beam search in which a sentence's translation doesn't depend on the rest of its batch."""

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

    def __init__(self, dictionary: Dictionary, a: float, b: int, shortest: int) -> None:
        super().__init__(dictionary)
        self._a, self._b, self._shortest = a, b, max(shortest, 1)
        self._not_text = [dictionary.unk(), dictionary.bos(), dictionary.pad()]

    def step(self, step: int, lprobs: Tensor, *args: Any) -> tuple[Tensor, Tensor, Tensor]:
        last_steps = self.last_steps(self.src_lengths)
        return super().step(step, self.restrict(lprobs, step, last_steps), *args)

    def last_steps(self, source_lengths: Tensor) -> Tensor:
        return (self._a * source_lengths + self._b).long().clamp_(min=self._shortest)

    def restrict(self, lprobs: Tensor, step: int, last_steps: Tensor) -> Tensor:
        """Bar what can't follow from `lprobs`, `sentences × hypotheses × vocabulary`, in place."""
        lprobs[:, :, self._not_text] = -math.inf
        if (ended := step >= last_steps).any():
            others = torch.arange(lprobs.size(2), device=lprobs.device) != self.eos
            lprobs.masked_fill_(ended[:, None, None] & others, -math.inf)
        return lprobs
