"""Chooses the batch size, the length of training and how often to validate, from the corpus."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.corpus.indexed import MADE_PAIRS, read_sizes
from fairseq_ext.storage import check_folder
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.training.flags import Flags, as_flags

_BATCH_RANGE = 256, 2048  # tokens
_WANTED_BATCHES = 150  # in an epoch; a small corpus learns more from more, smaller updates
#: A GPU idles on small batches, so they grow as long as an epoch keeps so many.
_LARGEST_GPU_BATCH, _FEWEST_GPU_BATCHES = 8192, 700
VALIDATIONS = 10
_MOST_UPDATES_UNSAVED = 2000
MOST_REPEATS = 8


class Schedule:
    """Counts a data folder's batches as fairseq will make them, given the user's own flags.

    Real pairs are repeated until they weigh as much as the synthetic ones.
    """

    def __init__(
        self,
        data: Path,
        user: Flags | None = None,
        most_repeats: int = MOST_REPEATS,
        batch_range: tuple[int, int] = _BATCH_RANGE,
        on_gpu: bool = False,
    ) -> None:
        check_folder(data, "data")
        self._user = user = user or Flags([])
        codec = TextCodec.load(data)
        real, made = _sizes(codec, "train"), _sizes(codec, MADE_PAIRS)
        repeats = min(max(round(made.sum() / real.sum()), 1), most_repeats)
        self._repeats = user.get("--upsample-primary", _positive, repeats)
        sources, targets = np.concatenate([*[real] * self._repeats, made], axis=1)
        sizes = np.maximum(sources, targets)[np.lexsort((targets, sources))].tolist()
        #: In one epoch, on the longer side of each pair.
        self.tokens: int = sum(sizes)

        batch = min(self.tokens // _WANTED_BATCHES, batch_range[1])
        if on_gpu:
            batch = max(batch, min(self.tokens // _FEWEST_GPU_BATCHES, _LARGEST_GPU_BATCH))
        # Whoever asks for so many sentences doesn't want our limit on tokens to cut them short.
        self._batch = None if "--batch-size" in user else max(batch, batch_range[0], max(sizes))
        batches = _count_batches(
            sizes,
            user.get("--max-tokens", _positive, self._batch or math.inf),
            user.get("--batch-size", _positive, math.inf),
            user.get("--required-batch-size-multiple", _positive, 1),
        )
        self._batches = math.ceil(batches / user.get("--distributed-world-size", _positive, 1))
        self._batches_in_update = user.get("--update-freq", _positives, [1])

    def updates_in(self, epochs: int) -> int:
        """Count the updates of the first so many epochs."""
        *first, later = (math.ceil(self._batches / n) for n in self._batches_in_update)
        return sum(first[:epochs]) + later * max(epochs - len(first), 0)

    def epochs_in(self, updates: int) -> float:
        """Count the epochs that so many updates make, with the fraction of the last."""
        whole = 0
        while whole < len(self._batches_in_update) - 1 and self.updates_in(whole + 1) <= updates:
            whole += 1
        done = self.updates_in(whole)
        return whole + (updates - done) / (self.updates_in(whole + 1) - done)

    def length(self, usual_epochs: int, epochs: int | None, updates: int | None) -> int:
        """Return the updates to train for. fairseq's `--max-epoch` is a length, or caps one."""
        most = self._user.get("--max-epoch", int, 0)
        wanted = updates or self.updates_in(epochs or most or usual_epochs)
        return min(wanted, self.updates_in(most)) if most > 0 else wanted

    def flags(self, updates: int, validations: int = VALIDATIONS) -> list[str]:
        """Return flags for fairseq-train: warm up for a tenth of the run, then decay to zero."""
        interval = min(max(updates // validations, 100), _MOST_UPDATES_UNSAVED)
        settings = {
            "max-tokens": self._batch or False,
            "max-tokens-valid": 4096,
            "required-batch-size-multiple": 1,
            "distributed-world-size": 1,  # Each further GPU would add as many epochs again.
            "max-update": updates,
            "lr-scheduler": "polynomial_decay",
            "total-num-update": updates,
            # inverse_sqrt divides by this.
            "warmup-updates": max(updates // 10, int("--lr-scheduler" in self._user)),
            "save-interval-updates": interval,
            "validate-interval-updates": interval,
            "keep-interval-updates": 1,
            # In updates, not epochs, which may take a second or an hour.
            "save-interval": 1_000_000,
            "validate-interval": 1_000_000,
            "upsample-primary": self._repeats if self._repeats > 1 else False,
        }
        return as_flags(settings, self._user)


def count_tokens(data: Path, split: str) -> int:
    """Count the tokens of a split's real pairs, on the longer side of each."""
    return int(_sizes(TextCodec.load(data), split).max(0).sum())


def _positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def _positives(text: str) -> list[int]:
    return list(map(_positive, text.strip("[](), ").split(",")))


def _sizes(codec: TextCodec, split: str) -> NDArray[np.int32]:
    """Read the lengths of a split's sources and targets, as an array of `2 × pairs`."""
    prefixes = [codec.dataset(split, side) for side in (codec.source, codec.target)]
    if not Path(f"{prefixes[0]}.idx").exists():
        return np.zeros((2, 0), np.int32)
    return np.stack(list(map(read_sizes, prefixes)))


def _count_batches(sizes: list[int], tokens: float, sentences: float, multiple: int) -> int:
    """Fill batches as fairseq does: in order, until a limit on padded tokens or sentences.

    A full batch is cut back to a multiple of `multiple` sentences, and the rest start the next.
    """
    batches, start, longest = 1, 0, 0
    for end, size in enumerate(sizes):
        longest = max(longest, size)
        held = end - start
        if held and (held >= sentences or (held + 1) * longest > tokens):
            batches, start = batches + 1, start + (held - held % multiple or held)
            longest = max(sizes[start : end + 1])
    held = len(sizes) - start
    return batches + (held > multiple and held % multiple > 0)
