import re
import shutil
import sys
import zipfile

import pytest
import sacrebleu
import sample
import torch
from helpers import ENV, ROOT, lines, recipe, run, write

from fairseq_ext import Translator


def test_train_learns_the_sample_and_scores_what_translate_gives(trained, cli):
    sources = (trained / "data/test.en").read_text("utf-8")
    translations = cli("translate", trained / "model", stdin=sources).splitlines()
    assert translations == lines(trained / "test.hyp")
    bleu = sacrebleu.corpus_bleu(translations, [lines(trained / "data/test.zh")], tokenize="zh")
    assert bleu.score > 90
    assert f"| {bleu.score:.2f} ±" in (trained / "results.md").read_text("utf-8")
    assert f"{bleu.score:.2f} ±" in (trained / "report.html").read_text("utf-8")


def test_the_report_draws_each_validation_of_the_log(trained):
    log = (trained / ".stages/checkpoints.log").read_text("utf-8")
    logged = re.findall(r'"valid_bleu": "([\d.]+)".*"valid_num_updates": "(\d+)"', log)
    chart = (trained / "report.html").read_text("utf-8").split("Validation BLEU", 1)[1]
    drawn = re.findall(r"<title>Transformer: ([\d.]+) after (\d+)<", chart)
    assert [int(updates) for _, updates in drawn] == list(range(100, 701, 100))
    assert {(float(bleu), n) for bleu, n in drawn} == {(float(bleu), n) for bleu, n in logged}


def test_the_script_that_a_run_leaves_repeats_it_from_anywhere(trained, tmp_path):
    script = (trained / "repeat.sh").read_text("utf-8")
    assert f"torch {torch.__version__.partition('+')[0]}" in script and "\nfairseq-train " in script
    shutil.copytree(trained, tmp_path / "copy")
    (tmp_path / "copy/results.md").unlink()
    output = run(trained / "repeat.sh", "copy", cwd=tmp_path)
    assert output.count("up to date") == output.count("==>") - 1
    assert lines(tmp_path / "copy/results.md") == lines(trained / "results.md")


def test_a_second_run_has_nothing_to_do(trained, train_command):
    output = run(*train_command)
    assert output.count("up to date") == output.count("==>") == 8


def test_a_moved_run_is_not_trained_again(trained, train_command, tmp_path):
    moved = shutil.copytree(trained, tmp_path / "moved")
    write(moved / "data/.DS_Store", ["stray"])
    write(moved / "data.zip", ["stray"])
    output = run(*(moved if word == trained else word for word in train_command))
    assert output.count("up to date") == output.count("==>")


def test_a_run_goes_on_in_a_folder_with_a_dash_and_from_the_script_alone(
    trained, train_command, tmp_path
):
    shutil.copytree(trained, tmp_path / "-dash")
    for name in ("generate-test.txt", "test.hyp", "model/model.pt"):
        (tmp_path / "-dash" / name).unlink()
    options = ("-dash" if word == trained else word for word in train_command[3:])
    output = run("bash", ROOT / "recipes/train.sh", *options, cwd=tmp_path)
    assert "fairseq-ext translate ./-dash/model" in output
    assert lines(tmp_path / "-dash/test.hyp") == lines(trained / "test.hyp")


@pytest.mark.parametrize("edit", ["--lr=0.09", "--lr=0.005"])
def test_an_edit_to_the_planned_flags_is_undone_and_costs_no_training(
    trained, train_command, tmp_path, edit
):
    copy = shutil.copytree(trained, tmp_path / "copy")
    write(copy / "flags.txt", [f.replace("--lr=0.01", edit) for f in lines(copy / "flags.txt")])
    output = run(*(copy if word == trained else word for word in train_command))
    assert "flags.txt had changed" in output
    assert lines(copy / "flags.txt") == lines(trained / "flags.txt")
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


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("train", "--epochs 2 --epochs 3", "--epochs: given twice"),
        ("train", "--from a --from b", "--from: given twice"),
        ("train", "--merges 5 --merges 6", "--merges: given twice"),
        ("train", "--out elsewhere", "--out: given twice"),
        ("train", "--seeds 1 2 --seeds 2", "--seeds has the same value twice"),
        ("train", "--seeds 1,2 -- --seed 3", "give --seeds instead of --seed"),
        ("train", "-- --save-dir=x", "give --out instead of --save-dir"),
        ("train", "--minutes 0", "--minutes: '0' is not a number above 0"),
        ("train", "--minutes 5 --epochs 2", "only one of --minutes, --epochs and --updates"),
        ("train", "--no-such-option", "--no-such-option"),
        ("granularity", "--granularity word", "sets --granularity itself"),
        ("dependency", "--stanza --parser p", "only one of --treebank, --parser and --stanza"),
        ("dependency", "--sweep layers --systems near", "only one of --systems and --sweep"),
        ("dependency", "--sweep all", "invalid choice"),
        ("reordering", "--models wbe-msd wbe-msd", "--models has the same value twice"),
        ("quality_estimation", "--systems svr --lowercase", "--lowercase"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(
    corpus, tmp_path, name, options, message
):
    assert message in recipe(name, corpus, tmp_path / "out", *options.split(), status=2)
    assert not any(tmp_path.iterdir())


def test_tatoeba_is_fetched_and_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "cmn-eng.zip", "w") as archive:
        archive.writestr("cmn.txt", "Hi.\t嗨。\n")
        archive.writestr("_about.txt", "about")
    mirror = ENV | {"TATOEBA_URL": tmp_path.as_uri()}
    run(ROOT / "preprocess/fetch_tatoeba.sh", cwd=tmp_path, env=mirror)
    assert lines(tmp_path / "cmn.txt") == ["Hi.\t嗨。"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cmn-eng.zip", "cmn.txt"]
    error = run(ROOT / "preprocess/fetch_tatoeba.sh", "tha", cwd=tmp_path, env=mirror, status=1)
    assert "tha-eng.zip in a browser" in error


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
