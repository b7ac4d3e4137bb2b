"""Finds what fits in a given time. The number of updates comes from a trial of a few seconds."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from tempfile import TemporaryDirectory
from typing import NamedTuple

from fairseq_ext.errors import InputError
from fairseq_ext.hardware import default_cores
from fairseq_ext.training.execution.processes import JobFailed, Processes, command_job
from fairseq_ext.training.fairseq_output import read_entry

Clock = Callable[[], float]

_TRIAL_SECONDS = 8
_FEWEST_TRIAL_UPDATES = 6
_OTHER_STAGES_SECONDS = 25  # for each model: preparing, the test set and the export
_TRAINING_SHARE = 0.93  # of a run; the rest is validation
_LEAST_SHARE = 0.25  # of a model's time that training gets, however short that is
#: Beyond this a hybrid's phrases take several gigabytes to extract.
_MOST_HYBRID_TOKENS = 4_000_000
#: On a larger corpus a Transformer that has enough time is better. Validation would hide that,
#: since the hybrid is tuned on its set.
_SMALL_CORPUS = 1_500_000
#: A Transformer has enough time if one core has a second for so many tokens: about four epochs.
_TOKENS_FOR_EACH_SECOND = 1000
_GAIN_FROM_BF16 = 3
_MOST_ALIGNED_TOKENS = 8_000_000  # in all the views together
#: The tokens to train on over all epochs, if there is time, and the bounds on those epochs.
_CONTEXT_TOKENS, _FEWEST_CONTEXT_EPOCHS, _MOST_CONTEXT_EPOCHS = 6_000_000, 4, 20
# The tokens that one core gets through in a second: for each sampler of each view, for each view's
# phrases, for each epoch, and for each round of tuning.
_ALIGNING, _EXTRACTING, _LEARNING, _TUNING = 14_000, 50_000, 16_000, 3000
_ENCODING = 1700  # with MiniLM
_HYBRID_START_SECONDS = 20
_FEWEST_ROUNDS = 3


class HybridEffort(NamedTuple):
    views: int
    samplers: int
    epochs: int
    rounds: int


def transformer_pace() -> float:
    """Estimate how many times as fast as one Zen 3 core this machine trains a Transformer."""
    from fairseq_ext.modules.precision import default_device, has_native_bf16

    if (device := default_device()).type != "cpu":
        return math.inf
    return default_cores() * (_GAIN_FROM_BF16 if has_native_bf16(device) else 1)


def promising_systems(train: int, seconds: float) -> list[str]:
    """Name the systems that may be the best for a corpus of `train` tokens.

    `seconds` is the time for them, times `transformer_pace`. If both are built, each has half.
    """
    is_small = train <= _SMALL_CORPUS
    has_time = seconds / (2 if is_small else 1) >= train / _TOKENS_FOR_EACH_SECOND
    if not has_time and train <= _MOST_HYBRID_TOKENS:
        return ["hybrid"]
    return ["hybrid", "transformer"] if is_small else ["transformer"]


def quickest_hybrid(train: int, valid: int) -> float:
    """Estimate the seconds of the least effort."""
    for_each_token = 1 / _ALIGNING + 1 / _EXTRACTING + 1 / _LEARNING
    return _HYBRID_START_SECONDS + train * for_each_token + _FEWEST_ROUNDS * valid / _TUNING


def hybrid_effort(train: int, valid: int, seconds: float, encodes: bool = False) -> HybridEffort:
    """Share `seconds` among the stages of a hybrid, given its training and validation tokens."""

    def between(least: int, wanted: float, most: float) -> int:
        return max(int(min(wanted, most)), least)

    seconds = max(seconds - _HYBRID_START_SECONDS - encodes * (train + 4 * valid) / _ENCODING, 0)
    rounds = between(_FEWEST_ROUNDS, 0.15 * seconds * _TUNING / valid, 6)
    alignments = 0.3 * seconds * _ALIGNING / train
    views = between(1, alignments, min(_MOST_ALIGNED_TOKENS / train, 4))
    samplers = between(1, alignments / views, 3)
    seconds -= rounds * valid / _TUNING + views * train * (samplers / _ALIGNING + 1 / _EXTRACTING)
    wanted = between(_FEWEST_CONTEXT_EPOCHS, _CONTEXT_TOKENS / train, _MOST_CONTEXT_EPOCHS)
    epochs = between(1, seconds * _LEARNING / train, wanted)
    return HybridEffort(views, samplers, epochs, rounds)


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
