"""Batch size, length of training and how often to validate, from the size of the corpus."""

import math
from pathlib import Path

from fairseq_ext.storage import check_folder, read_json

_LARGEST_BATCH, _SMALLEST_BATCH = 2048, 256  # tokens
_WANTED_BATCHES = 150  # in an epoch; a small corpus learns more from more, smaller updates
_BATCH_FILL = 0.85  # Padding and rounding leave a batch about this full.
_VALIDATIONS = 10
_MOST_UPDATES_UNSAVED = 2000


def training_flags(data: Path, epochs: float, updates: int | None = None) -> list[str]:
    """Flags for fairseq-train: a tenth of the run warms up, then the rate falls to zero."""
    check_folder(data, "data")
    report = read_json(data / "report.json")
    tokens = report["train_tokens"]
    batch = min(max(tokens // _WANTED_BATCHES, _SMALLEST_BATCH), _LARGEST_BATCH)
    batch = max(batch, report["longest"] + 1)
    updates = updates or math.ceil(epochs * max(tokens / (batch * _BATCH_FILL), 1))
    settings = {
        "max-tokens": batch,
        "max-tokens-valid": 4096,
        "required-batch-size-multiple": 1,
        "max-update": updates,
        "lr-scheduler": "polynomial_decay",
        "total-num-update": updates,
        "warmup-updates": updates // 10,
        "save-interval-updates": min(max(updates // _VALIDATIONS, 100), _MOST_UPDATES_UNSAVED),
        "keep-interval-updates": 1,
        # In updates, not epochs, which may take a second or an hour.
        "save-interval": 1_000_000,
        "validate-interval": 1_000_000,
    }
    return [f"--{name}={value}" for name, value in settings.items()]
