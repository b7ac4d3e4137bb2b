import re
import shutil
import sys
import zipfile

import pytest
import sacrebleu
import sample
import torch
from helpers import ENV, ROOT, lines, recipe, run, write

from fairseq_ext import InputError, Translator
from fairseq_ext.tasks.lowres_translation import (
    LowResourceTranslationConfig,
    LowResourceTranslationTask,
)
from fairseq_ext.training.schedule import Schedule
from fairseq_ext.training.stages import Stage


def test_train_learns_the_sample_and_reports_sacrebleus_score(trained):
    references = lines(trained / "data/test.zh")
    bleu = sacrebleu.corpus_bleu(lines(trained / "test.hyp"), [references], tokenize="zh").score
    assert bleu > 90
    assert f"| {bleu:.2f} ±" in (trained / "results.md").read_text("utf-8")


def test_the_schedule_counts_the_batches_that_fairseq_makes(data):
    schedule = Schedule(data)
    flags = dict(flag.split("=") for flag in schedule.flags(10))
    task = LowResourceTranslationTask.setup_task(
        LowResourceTranslationConfig(data=str(data), dataset_impl=None, required_seq_len_multiple=1)
    )
    task.load_dataset("train")
    batches = task.get_batch_iterator(task.dataset("train"), int(flags["--max-tokens"]))
    assert schedule.updates_in_epoch == len(batches)


def test_a_second_run_has_nothing_to_do(trained, train_command):
    output = run(*train_command)
    assert output.count("up to date") == output.count("==>") == 8


def test_a_moved_run_is_not_trained_again(trained, train_command, tmp_path):
    moved = shutil.copytree(trained, tmp_path / "moved")
    write(moved / "data/.DS_Store", ["stray"])
    write(moved / "data.zip", ["stray"])
    output = run(*(moved if word == trained else word for word in train_command))
    assert re.search(r"==> Training .*\n +up to date", output)


def test_the_tutorial_preset_keeps_short_lower_cased_pairs(corpus, tmp_path):
    output = recipe("attention_lstm", corpus, tmp_path, "--preset=paper", "--epochs", "1")
    assert "too long" in output and "valid loss" in output and "INFO" not in output
    assert max(map(len, lines(tmp_path / "data/train.zh"))) == 11
    assert all(line.islower() for line in lines(tmp_path / "data/train.en"))
    weights = torch.load(tmp_path / "model/model.pt", weights_only=True)["model"]
    assert weights["encoder.lstm.from_input.weight"].shape == (4 * 256, 128)
    translations = Translator.load(tmp_path / "model").translate(
        lines(tmp_path / "data/test.en"), 1
    )
    assert translations == lines(tmp_path / "test.hyp")


def test_seeds_end_in_one_row_with_their_spread(corpus, tmp_path):
    recipe(
        "attention_lstm",
        corpus,
        tmp_path,
        "--updates=40",
        "--seeds",
        "1",
        "2",
        "--",
        "--hidden-size=32",
    )
    references = [lines(tmp_path / "data/test.zh")]
    first, second = (
        sacrebleu.corpus_chrf(lines(folder / "test.hyp"), references).score
        for folder in (tmp_path, tmp_path / "seed2")
    )
    assert first != second
    spread = abs(first - second) / 2**0.5
    assert (
        f"{(first + second) / 2:.2f} (s.d. {spread:.2f})" in (tmp_path / "results.md").read_text()
    )


def test_granularity_scores_six_systems_on_one_test_set(tmp_path):
    corpus = write(tmp_path / "c.tsv", map("\t".join, sample.corpus(100)))
    recipe(
        "granularity",
        corpus,
        tmp_path,
        "--updates=9",
        "--",
        "--max-epoch=1",
        "--encoder-layers=1",
        "--decoder-layers=1",
    )
    table = (tmp_path / "results.md").read_text("utf-8")
    assert re.findall(r"^\| (\w+), (\S+)", table, re.MULTILINE) == [
        (model, granularity)
        for granularity in ("word", "word+bpe", "char+bpe")
        for model in ("LSTM", "Transformer")
    ]
    assert "own-token BLEU" in table
    assert "喜欢" in (tmp_path / "word/data/dict.zh.txt").read_text("utf-8")
    assert "喜欢" not in (tmp_path / "char+bpe/data/dict.zh.txt").read_text("utf-8")
    assert len(Translator.load(tmp_path / "model").translate(["Tom likes tea."])) == 1


def test_a_file_in_the_way_of_the_results_is_found_before_training(corpus, tmp_path):
    mine = write(tmp_path / "results.md", ["mine"])
    assert "results.md was not written by" in recipe("train", corpus, tmp_path, status=2)
    assert list(tmp_path.iterdir()) == [mine]


def test_a_failing_stage_says_why(corpus, tmp_path):
    assert "--no-such-flag" in recipe("train", corpus, tmp_path, "--", "--no-such-flag", status=1)


def test_a_stage_resumes_when_interrupted_and_starts_afresh_when_its_input_changes(tmp_path):
    source, out, stop = write(tmp_path / "in.en", ["a"]), tmp_path / "out", tmp_path / "stop"
    script = 'mkdir -p "$1"; cat "$2" >> "$1/checkpoint_last.pt"; test ! -e "$3"'
    stage = Stage(
        out, [str(tmp_path / "in")], ["sh", "-c", script, "-", *map(str, [out, source, stop])]
    )
    stop.touch()
    assert stage.run(print) == 1
    stop.unlink()
    assert [stage.run(print), stage.run(print)] == [0, None]
    assert lines(out / "checkpoint_last.pt") == ["a", "a"]
    write(source, ["b"])
    assert stage.run(print) == 0
    assert lines(out / "checkpoint_last.pt") == ["b"]


def test_a_stage_refuses_to_run_twice_at_once(tmp_path):
    stage = Stage(tmp_path / "out", [], ["echo", "started"])
    with pytest.raises(InputError, match="another run is still writing"):
        stage.run(show=lambda line: stage.run(print))
    assert stage.run(print) == 0


def test_a_mistyped_command_costs_no_checkpoint(tmp_path):
    out = tmp_path / "out"
    good = Stage(out, [], ["sh", "-c", 'mkdir "$0"; echo a > "$0"/checkpoint_best.pt', str(out)])
    assert good.run(print) == 0
    for typo in ("exit 2", "exit 3"):
        assert Stage(out, [], ["sh", "-c", typo]).run(print) > 0
    assert good.run(print) is None
    assert lines(out / "checkpoint_best.pt") == ["a"]


def test_a_stage_never_takes_over_files_it_did_not_write(tmp_path):
    (tmp_path / "checkpoints").mkdir()
    mine = write(tmp_path / "checkpoints/checkpoint_best.pt", ["mine"])
    with pytest.raises(InputError, match="not written by a recipe"):
        Stage(tmp_path / "checkpoints", [], ["true"]).run(print)
    assert lines(mine) == ["mine"]


def test_tatoeba_is_fetched_and_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "cmn-eng.zip", "w") as archive:
        archive.writestr("cmn.txt", "Hi.\t嗨。\n")
        archive.writestr("_about.txt", "about")
    mirror = ENV | {"TATOEBA_URL": tmp_path.as_uri()}
    run(ROOT / "preprocess/fetch_tatoeba.sh", cwd=tmp_path, env=mirror)
    assert lines(tmp_path / "cmn.txt") == ["Hi.\t嗨。"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cmn-eng.zip", "cmn.txt"]


def test_the_wheel_holds_the_scripts_and_the_start_up_hook(tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {
            "_fairseq_ext_startup.pth",
            "_fairseq_ext_startup.py",
            "fairseq_ext/recipes/train.sh",
            "fairseq_ext/recipes/_common.sh",
            "fairseq_ext/preprocess/corpus.sh",
        } <= set(wheel.namelist())
