"""How many updates fit in a given time, found by training for a few seconds."""

import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from fairseq_ext.errors import InputError

_TRIAL_SECONDS = 8
_FEWEST_TRIAL_UPDATES = 6
_OTHER_STAGES_SECONDS = 35  # preparing, the test set and the export
_TRAINING_SHARE = 0.93  # of a run; the rest is validation
_UPDATE = re.compile(r"\| train_inner \| \{")


class Budget:
    """A recipe's time for one model. The trials come out of it too."""

    def __init__(self, minutes: float) -> None:
        self._seconds = 60 * minutes
        self._start = time.monotonic()

    def updates(self, data: Path, flags: Sequence[str]) -> int:
        speed = _updates_per_second(data, flags)
        left = self._seconds - _OTHER_STAGES_SECONDS - (time.monotonic() - self._start)
        return max(round(speed * _TRAINING_SHARE * max(left, self._seconds / 4)), 1)


def _updates_per_second(data: Path, flags: Sequence[str]) -> float:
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
