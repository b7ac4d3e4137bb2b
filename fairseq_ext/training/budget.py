"""Finds what fits in a given time. The number of updates comes from a trial of a few seconds."""

import time
from collections.abc import Callable, Iterable, Sequence
from tempfile import TemporaryDirectory

from fairseq_ext.errors import InputError
from fairseq_ext.training.execution.processes import JobFailed, Processes, command_job
from fairseq_ext.training.fairseq_output import read_entry

Clock = Callable[[], float]

_TRIAL_SECONDS = 8
_FEWEST_TRIAL_UPDATES = 6
_OTHER_STAGES_SECONDS = 25  # for each model: preparing, the test set and the export
_TRAINING_SHARE = 0.93  # of a run; the rest is validation
_LEAST_SHARE = 0.25  # of a model's time that training gets, however short that is
_MOST_PHRASE_TOKENS = 1_500_000  # Beyond this the Transformer wins, and the tables take gigabytes.
# The tokens that one core gets through in a second, in each stage of a phrase-based system.
_BUILDING, _TUNING, _CAREFUL_ALIGNING = 8000, 500, 2500
_PHRASE_START_SECONDS = 15


def phrase_effort(train: int, valid: int, seconds: float) -> str:
    """Say whether so many tokens get a "full" phrase-based system, a "quick" one, or "none"."""
    needed = _PHRASE_START_SECONDS + train / _BUILDING + valid / _TUNING
    if train > _MOST_PHRASE_TOKENS or needed > seconds / 2:
        return "none"
    return "full" if needed + train / _CAREFUL_ALIGNING <= seconds / 4 else "quick"


class Budget:
    """The time for training `models` models alike. The trials come out of it too."""

    def __init__(self, minutes: float, models: int = 1, clock: Clock = time.monotonic) -> None:
        self._seconds, self._models, self._clock = 60 * minutes, models, clock
        self._start = clock()

    def updates(self, speed: float) -> int:
        """Return how many updates each model can have, at `speed` updates a second."""
        unspent = self._seconds - (self._clock() - self._start)
        left = unspent / self._models - _OTHER_STAGES_SECONDS
        least = _LEAST_SHARE * self._seconds / self._models
        return max(round(speed * _TRAINING_SHARE * max(left, least)), 1)


def trial_speed(command: Sequence[str], processes: Processes) -> float:
    """Start a fairseq-train command, and return its updates a second."""
    with TemporaryDirectory() as scratch:
        trial = [*command, f"--save-dir={scratch}", "--no-save", "--disable-validation"]
        trial += ["--max-epoch=0", "--log-format=json", "--log-interval=1"]
        with processes.output_of(command_job(trial)) as lines:
            return updates_per_second(lines)


def updates_per_second(log: Iterable[str], clock: Clock = time.monotonic) -> float:
    """Time the updates of a log as it is written, and stop reading when there are enough."""
    times: list[float] = []
    last = ""
    try:
        for last in log:
            if (entry := read_entry(last)) and entry.kind == "train_inner":
                times.append(clock())
                if len(times) >= _FEWEST_TRIAL_UPDATES and times[-1] - times[0] > _TRIAL_SECONDS:
                    break
    except JobFailed:
        times.clear()
    if len(times) < _FEWEST_TRIAL_UPDATES:
        raise InputError(f"training ended before it could be timed: {last.strip()}")
    warm = times[len(times) // 3 :]  # The first updates compile kernels.
    return (len(warm) - 1) / (warm[-1] - warm[0])
