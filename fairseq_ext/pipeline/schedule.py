"""Batch size, length of training and how often to validate, from the size of the corpus."""

from pathlib import Path

import numpy as np

from fairseq_ext.pipeline.indexed import read_sizes
from fairseq_ext.storage import check_folder
from fairseq_ext.text.codec import TextCodec

_LARGEST_BATCH, _SMALLEST_BATCH = 2048, 256  # tokens
_WANTED_BATCHES = 150  # in an epoch; a small corpus learns more from more, smaller updates
_VALIDATIONS = 10
_MOST_UPDATES_UNSAVED = 2000


def training_flags(data: Path, epochs: int, updates: int | None = None) -> list[str]:
    """Flags for fairseq-train: a tenth of the run warms up, then the rate falls to zero."""
    check_folder(data, "data")
    codec = TextCodec.load(data)
    sources, targets = (read_sizes(codec.dataset("train", s)) for s in (codec.source, codec.target))
    sizes = np.maximum(sources, targets)[np.lexsort((targets, sources))].tolist()
    batch = max(min(sum(sizes) // _WANTED_BATCHES, _LARGEST_BATCH), _SMALLEST_BATCH, max(sizes))
    updates = updates or epochs * _count_batches(sizes, batch)
    interval = min(max(updates // _VALIDATIONS, 100), _MOST_UPDATES_UNSAVED)
    settings = {
        "max-tokens": batch,
        "max-tokens-valid": 4096,
        "required-batch-size-multiple": 1,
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
    return [f"--{name}={value}" for name, value in settings.items()]


def _count_batches(sizes: list[int], tokens: int) -> int:
    """As fairseq fills them: in order, while the padded batch stays within `tokens`."""
    batches, sentences, longest = 1, 0, 0
    for size in sizes:
        sentences, longest = sentences + 1, max(longest, size)
        if sentences * longest > tokens:
            batches, sentences, longest = batches + 1, 1, size
    return batches
