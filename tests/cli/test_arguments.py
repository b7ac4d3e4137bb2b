import argparse
import tomllib
from pathlib import Path

import pytest
from helpers import ROOT, run

from fairseq_ext.cli.main import build_parser
from fairseq_ext.errors import counted

PREPARE = ["prepare", "-s", "en", "-t", "zh", "--train", "a"]


def parse(*words):
    return build_parser().parse_args(words)


@pytest.fixture
def refusal(capsys):
    def refuse(*words):
        with pytest.raises(SystemExit, match="2"):
            parse(*words)
        return capsys.readouterr().err.splitlines()[-1]

    return refuse


def all_options(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from all_options(command)
        elif action.option_strings:
            yield parser.prog, action


def test_no_command_has_an_option_that_keeps_only_its_last_value():
    options = list(all_options(build_parser()))
    assert len(options) > 100
    assert [found for found in options if isinstance(found[1], argparse._StoreAction)] == []


@pytest.mark.parametrize(
    ("words", "option"),
    [
        ([*PREPARE, "--out", "x", "--out=y"], "--out"),
        ([*PREPARE, "--out", "x", "--source-lang", "th"], "-s/--source-lang"),
        ([*PREPARE, "--out", "x", "--seed", "1", "--see", "2"], "--seed"),
        ([*PREPARE, "--granularity", "word", "--granularity", "char"], "--granularity"),
        (["qe", "evaluate", "p", "--labels", "a", "--hter", "b"], "--labels/--hter"),
        (["smt", "rebuild", "t", "--checkpoint", "a", "--checkpoint", "b"], "--checkpoint"),
    ],
)
def test_an_option_repeated_with_another_value_is_refused(refusal, words, option):
    assert f"{option}: given twice" in refusal(*words)


def test_an_option_may_be_repeated_with_the_same_value():
    assert parse(*PREPARE, "--out", "x", "--out", "./x").out == Path("x")


def test_lists_of_files_are_gathered():
    found = parse(*PREPARE, "--out", "x", "--conllu", "b", "c", "--train", "e", "--conllu", "d")
    assert found.conllu == [Path("b"), Path("c"), Path("d")]
    assert found.train == [Path("a"), Path("e")]


def test_a_recipes_user_overrides_its_options_once(refusal):
    words = [*PREPARE, "--out", "x", "--merges", "5", "--overridden-by", "--merges", "6"]
    assert parse(*words).merges == 6
    assert "given twice" in refusal(*words, "--merges", "7")


@pytest.mark.parametrize(
    "words", [[*PREPARE, "--out", "-stuff"], ["translate", "-dash"], [*PREPARE[:-1], "-dash"]]
)
def test_a_path_that_reads_as_an_option_is_explained(refusal, words):
    assert refusal(*words).endswith(f"is a path, write ./{words[-1]}")


@pytest.mark.parametrize(
    "words",
    [
        [*PREPARE, "--out", "x", "--percent", "150"],
        ["qe", "train", "data", "--out", "x", "--seed", "9" * 30],
        ["parser", "train", "trees", "--lang", "th", "--out", "x", "--seed", "9" * 30],
    ],
)
def test_a_number_out_of_range_is_refused(refusal, words):
    assert f"{words[-2]}: '{words[-1]}' is not a whole number from" in refusal(*words)


def test_a_short_option_with_its_value_is_not_taken_for_a_path(refusal):
    assert "is a path" not in refusal("prepare", "-sen", "-tzh")


def test_paths_may_begin_with_a_dash(cli, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("-in.tsv").write_bytes(corpus.read_bytes())
    cli(*PREPARE[:-1], "./-in.tsv", "--out=-dash")
    cli("smt", "tokens", "--data", "./-dash", "--out=-tokens")
    assert Path("-tokens/manifest.json").is_file()


def test_the_version_is_the_projects():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert run("fairseq-ext", "--version") == f"fairseq-ext {version}\n"


def test_a_noun_agrees_with_its_number():
    assert [counted(n, "line") for n in (0, 1, 1200)] == ["0 lines", "1 line", "1,200 lines"]
    assert [counted(n, "entry", "entries") for n in (1, 2)] == ["1 entry", "2 entries"]
