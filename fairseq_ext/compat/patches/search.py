"""Makes `--no-repeat-ngram-size` work on a CPU."""

from typing import Any

from fairseq.ngram_repeat_block import NGramRepeatBlock
from torch import Tensor


def block_repeats_on_cpus() -> None:
    """Show the blocker only the tokens written so far. It takes padding for the newest words."""
    original = NGramRepeatBlock._no_repeat_ngram

    def block(self: Any, tokens: Tensor, lprobs: Tensor, bsz: int, beam: int, step: int) -> Tensor:
        return original(self, tokens[:, : step + 1], lprobs, bsz, beam, step)

    NGramRepeatBlock._no_repeat_ngram = block
