import itertools
import math

import numpy as np
import pytest
from helpers import TINY_TRANSFORMER, recipe

from fairseq_ext import InputError
from fairseq_ext.tasks.lowres_translation import (
    LowResourceTranslationConfig,
    LowResourceTranslationTask,
)
from fairseq_ext.training import schedule
from fairseq_ext.training.budget import Budget, hybrid_effort, promising_systems, updates_per_second
from fairseq_ext.training.flags import Flags
from fairseq_ext.training.planner import Planner
from fairseq_ext.training.schedule import Schedule

UPDATE = '2000-01-01 | INFO | train_inner | {"epoch": 1, "loss": "5.1", "num_updates": "7"}'


def settings(flags):
    return dict(flag.partition("=")[::2] for flag in flags)


def plan(data, flags="", **length):
    return settings(Planner(data, Flags(flags.split())).lasting(**length))


@pytest.mark.parametrize(
    ("flags", "tokens", "sentences", "multiple"),
    [
        ("", None, None, 1),
        ("--max-tokens 4096", 4096, None, 1),
        ("--max-tokens=999 --max-tokens=500", 500, None, 1),
        ("--batch-size 50", None, 50, 1),
        ("--max-sentences=30 --max-tokens 400", 400, 30, 1),
        ("--max-tokens 300 --required-batch-size-multiple 8", 300, None, 8),
    ],
)
def test_an_epoch_has_the_batches_that_fairseq_makes(data, flags, tokens, sentences, multiple):
    planned = plan(data, flags, epochs=10)
    task = LowResourceTranslationTask.setup_task(
        LowResourceTranslationConfig(data=str(data), dataset_impl=None, required_seq_len_multiple=1)
    )
    task.load_dataset("train")
    assert ("--max-tokens" in planned) == (not flags)
    batches = task.get_batch_iterator(
        task.dataset("train"),
        tokens if flags else int(planned["--max-tokens"]),
        sentences,
        required_batch_size_multiple=multiple,
    )
    assert planned["--max-update"] == planned["--total-num-update"] == str(10 * len(batches))


@pytest.mark.parametrize(
    ("flags", "length", "updates"),
    [  # The 1,350 training pairs make 14 batches of up to 100.
        ("", {"epochs": 3}, 42),
        ("--update-freq 4", {"epochs": 3}, 4 + 4 + 4),
        ("--update-freq 1,2", {"epochs": 3}, 14 + 7 + 7),
        ("--distributed-world-size 2", {"epochs": 3}, 21),
        ("--max-epoch 5", {}, 70),
        ("--max-epoch 5", {"epochs": 8}, 70),
        ("--max-epoch 5", {"updates": 30}, 30),
    ],
)
def test_the_length_follows_the_users_flags(data, flags, length, updates):
    assert plan(data, f"--batch-size 100 {flags}", **length)["--max-update"] == str(updates)


def test_regularisation_follows_the_epochs_that_are_really_trained(data):
    few, many = (plan(data, f"--batch-size {size}", updates=400) for size in (10, 100))
    assert (few["--dropout"], few["--weight-decay"], "--r-drop" in few) == ("0.1", "0.3", False)
    assert (many["--dropout"], many["--weight-decay"], many["--r-drop"]) == ("0.25", "0.2", "3")


@pytest.mark.parametrize(
    ("flags", "name", "value"),
    [
        ("--r-drop 0", "--weight-decay", "0.3"),
        ("--criterion cross_entropy", "--weight-decay", "0.3"),
        ("--encoder-embed-dim 512", "--lr", "0.007"),
        ("--optimizer adam", "--lr", "0.005"),
    ],
)
def test_settings_that_depend_on_one_of_the_users_follow_it(data, flags, name, value):
    assert plan(data, epochs=20)[name] != plan(data, flags, epochs=20)[name] == value


def test_a_flag_that_is_no_number_is_named(data):
    with pytest.raises(InputError, match="--max-tokens can't be 'many'"):
        plan(data, "--max-tokens many")


@pytest.mark.parametrize(
    ("flags", "afforded", "r_drop", "epochs"),
    [("", 6, 0, 6), ("", 40, 3, 20), ("", 900, 3, 60), ("--r-drop 0", 40, 0, 40),
     ("--max-epoch 4", 900, 0, 4)],
)  # fmt: skip
def test_a_budget_buys_r_drop_only_with_enough_epochs(data, flags, afforded, r_drop, epochs):
    def affordable(tried):
        """There is time for so many epochs of the plain narrow model. Each extra halves that."""
        cost = 2 ** len({"--r-drop=3", "--encoder-embed-dim=256"}.intersection(tried))
        return Schedule(data).updates_in(afforded) // cost

    planned = Planner(data, Flags(flags.split())).within(affordable)
    assert f"--max-update={Schedule(data).updates_in(epochs)}" in planned
    assert ("--r-drop=3" in planned) == bool(r_drop)


@pytest.mark.parametrize(
    ("minutes", "models", "trials", "speed", "updates"),
    [
        (10, 1, 15, 10, 5208),  # (600 - 15 - 25) seconds, 93% of them on updates
        (10, 1, 45, 10, 4929),  # Longer trials leave less.
        (30, 3, 30, 2, 1051),  # Three seeds share the trials: (1800 - 30) / 3 - 25 seconds.
        (0.5, 1, 15, 100, 698),  # Too short, but training still gets a quarter: 7.5 seconds.
        (0.01, 1, 15, 0.1, 1),
    ],
)
def test_minutes_become_updates(minutes, models, trials, speed, updates):
    budget = Budget(minutes, models, clock=iter([1000, 1000 + trials]).__next__)
    assert budget.updates(speed) == updates


def test_a_trial_leaves_out_its_slow_first_updates_and_stops_after_eight_seconds():
    times = itertools.accumulate(itertools.chain([100, 2, 1], itertools.repeat(0.25)))
    log = iter(["| INFO | fairseq | configuration", *[UPDATE] * 100])
    assert updates_per_second(log, times.__next__) == 4
    assert len(list(log)) == 100 - 24  # The 24th update is the first after 8 seconds.


def test_a_trial_of_slow_updates_waits_for_six():
    log = iter([UPDATE] * 10)
    assert updates_per_second(log, itertools.count(0, 20).__next__) == 0.05
    assert len(list(log)) == 4


def test_the_trial_is_run_with_the_users_flags(corpus, tmp_path):
    options = "--minutes=5", "--", *TINY_TRANSFORMER, "--no-such-flag"
    error = recipe("train", corpus, tmp_path, *options, status=1)
    assert "before it could be timed" in error and "--no-such-flag" in error


def test_a_hybrid_does_less_in_less_time_but_never_nothing():
    efforts = [hybrid_effort(400_000, 20_000, s) for s in (1, 300, 2000, float("inf"))]
    assert efforts[0][:3] == (1, 1, 1)
    assert efforts[-1].views == 4
    assert all(list(column) == sorted(column) for column in zip(*efforts, strict=True))
    assert hybrid_effort(3_000_000, 20_000, float("inf")).views < 4


@pytest.mark.parametrize(
    ("tokens", "minutes", "systems"),
    [
        (400_000, 1, "hybrid"),
        (400_000, 10, "hybrid"),
        (400_000, 15, "hybrid transformer"),
        (400_000, math.inf, "hybrid transformer"),
        (3_000_000, 3, "hybrid"),
        (3_000_000, 40, "hybrid"),
        (3_000_000, 100, "transformer"),
        (9_000_000, 60, "transformer"),
    ],
)
def test_a_system_that_would_lose_is_left_out(tokens, minutes, systems):
    assert promising_systems(tokens, 60 * minutes) == systems.split()


def test_a_model_that_has_no_time_to_repay_its_cost_gets_no_trial(data):
    tried = set()

    def affordable(flags):
        tried.add(tuple(flags))
        return Schedule(data).updates_in(5)

    Planner(data, Flags([])).within(affordable)
    assert len(tried) == 1


def test_a_short_budget_validates_less_often(data):
    # The validation set is a twentieth of the corpus, so four epochs pay for three turns.
    updates = Schedule(data).updates_in(4)
    planned = settings(Planner(data, Flags([])).within(lambda flags: updates))
    assert updates // int(planned["--validate-interval-updates"]) in (2, 3)


@pytest.mark.parametrize(("flag", "rate"), [("", 0.01), ("--lr .02", 0.02), ("--lr .1,.01", 0.1)])
def test_weight_decay_takes_at_least_an_epoch_to_forget(data, flag, rate):
    # 1,350 updates make an epoch.
    decay = float(plan(data, f"--batch-size 1 {flag}", epochs=2)["--weight-decay"])
    assert decay == pytest.approx(1 / (1350 * rate), abs=1e-4)


@pytest.mark.parametrize(("afforded", "width"), [(3, "128"), (6, "192"), (50, "256")])
def test_a_large_corpus_gets_the_width_that_its_budget_repays(data, monkeypatch, afforded, width):
    planner = Planner(data, Flags(["--r-drop=0"]))
    monkeypatch.setattr(planner._schedule, "tokens", 3_000_000)

    def affordable(tried):
        """There is time for so many epochs at width 128, and for fewer at the others."""
        cost = int(settings(tried)["--encoder-embed-dim"]) / 128
        return int(Schedule(data).updates_in(afforded) / cost)

    assert settings(planner.within(affordable))["--encoder-embed-dim"] == width


@pytest.mark.parametrize(
    ("tokens", "on_cpu", "on_gpu"),
    [(150_000, 1000, 1000), (2_800_000, 2048, 4000), (7e6, 2048, 8192)],
)
def test_a_gpu_gets_larger_batches_of_a_large_corpus(data, monkeypatch, tokens, on_cpu, on_gpu):
    sizes = {"train": np.full((2, int(tokens) // 100), 100)}
    monkeypatch.setattr(
        schedule, "_sizes", lambda _, split: sizes.get(split, np.zeros((2, 0), int))
    )
    plans = (Planner(data, Flags([]), on_gpu=is_on).lasting() for is_on in (False, True))
    assert [int(settings(flags)["--max-tokens"]) for flags in plans] == [on_cpu, on_gpu]
