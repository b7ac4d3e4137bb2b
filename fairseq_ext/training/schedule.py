"""Batch size, length of training and how often to validate, from the size of the corpus."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.corpus.indexed import MADE_PAIRS, read_sizes
from fairseq_ext.storage import check_folder
from fairseq_ext.text.codec import TextCodec

_LARGEST_BATCH, _SMALLEST_BATCH = 2048, 256  # tokens
_WANTED_BATCHES = 150  # in an epoch; a small corpus learns more from more, smaller updates
_VALIDATIONS = 10
_MOST_UPDATES_UNSAVED = 2000
_MOST_REPEATS = 8


class Schedule:
    """For a data folder. Real pairs are repeated until they weigh as much as made ones."""

    def __init__(self, data: Path) -> None:
        check_folder(data, "data")
        codec = TextCodec.load(data)
        real, made = _sizes(codec, "train"), _sizes(codec, MADE_PAIRS)
        self._repeats = min(max(round(made.sum() / real.sum()), 1), _MOST_REPEATS)
        sources, targets = np.concatenate([*[real] * self._repeats, made], axis=1)
        sizes = np.maximum(sources, targets)[np.lexsort((targets, sources))].tolist()
        #: In one epoch, on the longer side of each pair.
        self.tokens: int = sum(sizes)
        batch = min(self.tokens // _WANTED_BATCHES, _LARGEST_BATCH)
        self._batch = max(batch, _SMALLEST_BATCH, max(sizes))
        self.updates_in_epoch = _count_batches(sizes, self._batch)

    def flags(self, updates: int) -> list[str]:
        """For fairseq-train: a tenth of the run warms up, then the rate falls to zero."""
        interval = min(max(updates // _VALIDATIONS, 100), _MOST_UPDATES_UNSAVED)
        settings = {
            "max-tokens": self._batch,
            "max-tokens-valid": 4096,
            "required-batch-size-multiple": 1,
            "distributed-world-size": 1,  # Each further GPU would add as many epochs again.
            "max-update": updates,
            "lr-scheduler": "polynomial_decay",
            "total-num-update": updates,
            "warmup-updates": updates // 10,
            "save-interval-updates": interval,
            "validate-interval-updates": interval,
            "keep-interval-updates": 1,
            # In updates, not epochs, which may take a second or an hour.
            "save-interval": 1_000_000,
            "validate-interval": 1_000_000,
        }
        if self._repeats > 1:
            settings["upsample-primary"] = self._repeats
        return [f"--{name}={value}" for name, value in settings.items()]


def _sizes(codec: TextCodec, split: str) -> NDArray[np.int32]:
    """`2 × pairs`: the lengths of sources and of targets."""
    prefixes = [codec.dataset(split, side) for side in (codec.source, codec.target)]
    if not Path(f"{prefixes[0]}.idx").exists():
        return np.zeros((2, 0), np.int32)
    return np.stack(list(map(read_sizes, prefixes)))


def _count_batches(sizes: list[int], tokens: int) -> int:
    """As fairseq fills them: in order, while the padded batch stays within `tokens`."""
    batches, sentences, longest = 1, 0, 0
    for size in sizes:
        sentences, longest = sentences + 1, max(longest, size)
        if sentences * longest > tokens:
            batches, sentences, longest = batches + 1, 1, size
    return batches
