"""How many updates fit in a given time, found by training for a few seconds."""

import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from fairseq_ext.errors import InputError

_TRIAL_SECONDS = 10
_FEWEST_TRIAL_UPDATES = 6
_OTHER_STAGES_SECONDS = 45  # preparing, this trial, the test set and the export
_TRAINING_SHARE = 0.92  # of a run; the rest is validation
_UPDATE = re.compile(r"\| train_inner \| \{")


def training_seconds(minutes: float) -> float:
    """What is left for updates of a recipe's time."""
    return _TRAINING_SHARE * max(60 * minutes - _OTHER_STAGES_SECONDS, 15 * minutes)


def updates_per_second(data: Path, flags: Sequence[str]) -> float:
    command = ["fairseq-train", str(data), "--user-dir=fairseq_ext", "--task=lowres_translation"]
    command += [
        *flags,
        "--no-save",
        "--disable-validation",
        "--log-format=json",
        "--log-interval=1",
    ]
    times: list[float] = []
    last = ""
    with (
        TemporaryDirectory() as scratch,
        subprocess.Popen(
            [*command, f"--save-dir={scratch}"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as trial,
    ):
        try:
            for last in trial.stdout or ():
                if _UPDATE.search(last):
                    times.append(time.monotonic())
                    if (
                        len(times) >= _FEWEST_TRIAL_UPDATES
                        and times[-1] - times[0] > _TRIAL_SECONDS
                    ):
                        break
        finally:
            trial.kill()
    if len(times) < _FEWEST_TRIAL_UPDATES:
        raise InputError(f"training ended before it could be timed: {last.strip()}")
    warm = times[len(times) // 3 :]  # The first updates compile kernels.
    return (len(warm) - 1) / (warm[-1] - warm[0])
