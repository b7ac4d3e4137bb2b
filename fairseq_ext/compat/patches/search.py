"""A search option that fairseq accepts and then ignores."""

from typing import Any

from fairseq.ngram_repeat_block import NGramRepeatBlock
from torch import Tensor


def block_repeats_on_cpus() -> None:
    """Without its CUDA kernel, `--no-repeat-ngram-size` takes padding for the newest words."""
    original = NGramRepeatBlock._no_repeat_ngram

    def block(self: Any, tokens: Tensor, lprobs: Tensor, bsz: int, beam: int, step: int) -> Tensor:
        return original(self, tokens[:, : step + 1], lprobs, bsz, beam, step)

    NGramRepeatBlock._no_repeat_ngram = block
