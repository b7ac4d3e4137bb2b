import hashlib
import json
import os
import subprocess
from functools import partial

import pytest
import sample
import toys
from helpers import ENV, ROOT, lines, recipe, run, write

from fairseq_ext import InputError
from fairseq_ext.training.execution.inputs import named_inputs
from fairseq_ext.training.execution.processes import JobFailed, Processes
from fairseq_ext.training.execution.stages import Stage, TrainingStage
from fairseq_ext.training.fairseq_output import read_history

PAIRS = sample.corpus(120)


class Interrupted(Exception):
    pass


class Trainer:
    """Acts as fairseq does: it resumes from the last checkpoint, or else overwrites the best."""

    def __init__(self, folder):
        self.data, self.out = write(folder / "data.txt", ["a"]), folder / "checkpoints"
        self.best, self.last = self.out / "checkpoint_best.pt", self.out / "checkpoint_last.pt"

    def __call__(self, *flags, interrupt=False):
        def work():
            self.out.mkdir(exist_ok=True)
            earlier = lines(self.last) if self.last.exists() else []
            write(self.last, [*earlier, *lines(self.data)])
            if not earlier:
                write(self.best, ["first", *flags])
            if interrupt:
                raise Interrupted

        command = ["fairseq-train", str(self.data), "--save-dir", str(self.out), *flags]
        told = []
        try:
            TrainingStage(self.out, command, named_inputs([self.data])).run(work, told.append, "")
        except Interrupted:
            assert interrupt
        return told

    def as_released(self, flags, finished):
        """Leave a run as version 0.1 recorded it."""
        self.out.mkdir()
        write(self.best, ["old"]), write(self.last, ["old"])
        inputs = hashlib.sha256(hashlib.sha256(self.data.read_bytes()).digest()).hexdigest()
        words = ["fairseq-train", "data.txt", "--save-dir", "checkpoints", *flags]
        record = {"command": "\n".join(words), "inputs": inputs}
        if finished:
            record["output"] = "checkpoint_best.pt 4, checkpoint_last.pt 4"
        (self.out.parent / ".stages").mkdir()
        (self.out.parent / ".stages/checkpoints.json").write_text(json.dumps(record))


@pytest.fixture
def train(tmp_path):
    return Trainer(tmp_path)


def script(folder, *body, prepare="corpus.sh"):
    """Write a recipe of a user's own."""
    start = ["#!/usr/bin/env bash", f'source "{ROOT}/recipes/_common.sh"']
    return write(folder / "mine.sh", [*start, f"read_options {prepare}", *body])


def test_training_resumes_when_interrupted_and_starts_afresh_when_its_input_changes(train):
    train(interrupt=True)
    assert [train(), train()] == [[], ["up to date"]]
    assert lines(train.last) == ["a", "a"]
    write(train.data, ["b"])
    train()
    assert lines(train.last) == ["b"]


def test_a_mistyped_command_costs_no_checkpoint(train):
    train("--lr=1")
    for typo in ("--lr=2", "--lr=3"):
        train(typo, interrupt=True)
    assert train("--lr=1") == ["up to date"]
    assert lines(train.best) == ["first", "--lr=1"]


@pytest.mark.parametrize("finished", [True, False])
def test_the_best_checkpoint_outlives_the_deletion_of_the_last(train, finished):
    train(interrupt=not finished)
    write(train.best, ["the fruit of many hours"])
    train.last.unlink()
    assert ("up to date" in train()) == finished
    assert lines(train.best) == ["the fruit of many hours"]


def test_the_last_checkpoint_stands_in_for_a_deleted_best(train):
    train()
    train.best.unlink()
    assert "checkpoint_best.pt is missing" in train()[0]
    assert lines(train.best) == lines(train.last) == ["a"]


def test_a_stage_never_takes_over_files_it_did_not_write(train):
    train.out.mkdir()
    write(train.best, ["mine"])
    with pytest.raises(InputError, match="not written by a recipe"):
        train()
    assert lines(train.best) == ["mine"]


@pytest.mark.parametrize(("finished", "last"), [(True, ["old"]), (False, ["old", "a"])])
def test_a_run_of_the_released_version_goes_on_where_it_stopped(train, finished, last):
    train.as_released(["--optimizer", "adam", "--lr=1", "--optimizer=muon"], finished)
    train("--optimizer", "muon", "--lr", "1")
    assert (lines(train.best), lines(train.last)) == (["old"], last)


@pytest.mark.parametrize(("flag", "data"), [("--lr=2", "a"), ("--lr=1", "b")])
def test_released_checkpoints_of_other_settings_are_kept_for_good(train, tmp_path, flag, data):
    train.as_released(["--lr=1"], finished=True)
    write(train.data, [data])
    assert "checkpoints-old" in train(flag)[0]
    train("--lr=3")
    assert lines(tmp_path / "checkpoints-old/checkpoint_best.pt") == ["old"]


def test_a_mistyped_command_costs_a_released_run_no_training(train):
    train.as_released(["--lr=1"], finished=True)
    train("--lr=2", interrupt=True)
    assert train("--lr=1") == ["up to date"]
    assert lines(train.best) == ["old"]


def test_an_output_that_was_edited_to_the_same_size_is_written_again(tmp_path):
    out, told = tmp_path / "out.txt", []
    for _ in range(2):
        Stage(out, ["write"], {}).run(partial(write, out, ["right"]), told.append, "")
        assert lines(out) == ["right"]
        write(out, ["wrong"])
    assert told == ["out.txt has changed since it was written, so it is written again"]


@pytest.mark.parametrize(
    ("files", "option"),
    [
        (("News.en", "News.zh"), ["--train", "news"]),
        (("a=b.en", "a=b.zh"), ["--train=a=b"]),
        (("c.EN.txt", "c.zh-CN.txt"), ["--train", "./c."]),
    ],
)
def test_a_changed_corpus_is_prepared_again_however_it_is_named(tmp_path, files, option):
    mine = script(tmp_path, 'prepare "$out/data"')
    command = partial(run, "bash", mine, "-sen", "-tzh", *option, "--out", "out", cwd=tmp_path)
    for name, side in zip(files, zip(*PAIRS, strict=True), strict=True):
        write(tmp_path / name, side)
    command()
    write(tmp_path / f"{files[0]}.log", ["Another file with the prefix changes nothing."])
    assert "up to date" in command()
    write(tmp_path / files[1], [zh.replace("茶", "水") for _, zh in PAIRS])
    command()
    assert "茶" not in (tmp_path / "out/data/train.zh").read_text("utf-8")


def test_changed_labels_are_prepared_again(tmp_path):
    toys.edited_translations(tmp_path / "Toy", 150)
    stage = 'stage "$preprocess/qe_features.sh" "${corpus_options[@]}" --out "$out/data"'
    mine = script(tmp_path, stage, prepare="qe_features.sh")
    command = partial(run, "bash", mine, "-szh", "-ten", "--train=toy", "--out=out", cwd=tmp_path)
    command()
    write(tmp_path / "Toy.hter", ["0.25"] * len(lines(tmp_path / "Toy.src")))
    command()
    stored = json.loads((tmp_path / "out/data/train.examples.json").read_text("utf-8"))
    assert set(stored["labels"]) == {0.25}


def test_the_users_options_override_the_recipes_and_stay_text(tmp_path):
    name = "$(touch x) 'a'\n*.tsv"
    write(tmp_path / name, map("\t".join, PAIRS))
    mine = script(tmp_path, 'prepare "$out/data" --max-length 3')
    options = "-sen", "-tzh", "--train", name, "--max-length", 50, "--out", "$(touch y)"
    assert "too long" not in run("bash", mine, *options, cwd=tmp_path)
    assert "up to date" in run(tmp_path / "$(touch y)/repeat.sh", cwd="/")
    assert {path.name for path in tmp_path.iterdir()} == {name, "mine.sh", "$(touch y)"}


def test_a_second_run_is_kept_out_even_between_stages(tmp_path):
    first, second = (write(tmp_path / f"{n}.tsv", map("\t".join, PAIRS[n:])) for n in (0, 20))
    mine = script(tmp_path, 'prepare "$out/data"', "echo waiting", "read -r || true")
    command = ["bash", mine, "-sen", "-tzh", "--out", tmp_path / "out", "--train"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*command, first], env=ENV, text=True, **pipes) as running:
        assert "waiting\n" in running.stdout
        before = lines(tmp_path / "out/data/train.en")
        assert "another run is still using" in run(*command, second, status=1)
        assert lines(tmp_path / "out/data/train.en") == before
    run(*command, second)
    assert lines(tmp_path / "out/data/train.en") != before


def test_a_stage_sees_the_variables_that_the_script_sets(tmp_path):
    mine = script(tmp_path, """DEVICE=7 stage sh -c 'echo $DEVICE > "$1"' --out "$out/seen" """)
    run("bash", mine, "-sen", "-tzh", "--train", "unused", "--out", tmp_path)
    assert lines(tmp_path / "seen") == ["7"]


def test_the_documented_recipe_runs_where_it_cannot_fork(tmp_path):
    page = (ROOT / "docs/recipes.md").read_text("utf-8")
    example = page[page.index("#!/usr") : page.index("finish\n")] + "finish"
    example = example.replace('$(dirname "$0")', f"{ROOT}/recipes")
    example = example.replace("\nprepare", "\nexport CUDA_VISIBLE_DEVICES=\nprepare")
    corpus = write(tmp_path / "c.tsv", map("\t".join, PAIRS))
    options = "-sen", "-tzh", "--train", corpus, "--out", tmp_path, "--size=24", "--updates=1"
    assert "| LSTM " in run("bash", write(tmp_path / "mine.sh", [example]), *options)
    assert "--hidden-size 24 " in (tmp_path / "repeat.sh").read_text("utf-8")


def test_leaving_a_job_stops_it_and_a_failure_is_raised():
    waiting = partial(os.execvp, "sh", ["sh", "-c", "echo $$; exec sleep 1000"])
    with Processes().output_of(waiting) as output:
        process = int(next(output))
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)
    with Processes().output_of(partial(int, "3")) as output, pytest.raises(JobFailed):
        list(output)


def test_a_history_leaves_out_what_resuming_undid():
    log = [
        f'12:00 | INFO | valid | {{"valid_loss": "{loss}", "valid_num_updates": "{updates}"}}'
        for updates, loss in [(10, 5), (20, 4), (30, 3), (20, 4.5), (30, "nan")]
    ]
    history = read_history(["noise", *log], "valid")
    assert (
        str([(e.updates, e.figures["loss"]) for e in history])
        == "[(10, 5.0), (20, 4.5), (30, nan)]"
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("finish", "finish needs a system"),
        ("add_result neural a b c --control; finish", "finish needs a system"),
        ("add_result nueral a b c", "neural|phrase_based|estimator, not 'nueral'"),
        ("ask stag", "can't ask for 'stag'"),
    ],
)
def test_a_mistake_in_a_users_recipe_is_named(tmp_path, line, message):
    options = "-sen", "-tzh", "--train", "unused", "--out", tmp_path / "out"
    assert message in run("bash", script(tmp_path, line), *options, status=2)


def test_an_option_with_a_repeated_value_is_named_as_it_was_typed(tmp_path):
    error = recipe("train", "unused", tmp_path, "--mono-source", "a", "a", status=2)
    assert "--mono-source has the same value twice" in error
