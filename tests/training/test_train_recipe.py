import json
import re

import pytest
import sample
from helpers import ENV, TINY_TRANSFORMER, lines, recipe, write

from fairseq_ext import InputError, Translator
from fairseq_ext.training import budget
from fairseq_ext.training.back_translation import read_sentences
from fairseq_ext.training.budget import Budget
from fairseq_ext.training.planner import Planner
from fairseq_ext.training.schedule import Schedule


class FixedBudget:
    """Time for so many epochs of the narrow model without R-Drop. Each extra halves that."""

    def __init__(self, epochs):
        self.epochs = epochs

    def updates(self, data, flags):
        cost = 2 ** len({"--r-drop=3", "--encoder-embed-dim=256"}.intersection(flags))
        return self.epochs * Schedule(data).updates_in_epoch // cost


@pytest.mark.parametrize(("afforded", "r_drop", "epochs"), [(6, 0, 6), (40, 3, 20), (900, 3, 60)])
def test_a_budget_buys_r_drop_only_with_enough_epochs(data, afforded, r_drop, epochs):
    flags = Planner(data).within(FixedBudget(afforded), [])
    updates = epochs * Schedule(data).updates_in_epoch
    assert f"--max-update={updates}" in flags
    assert ("--r-drop=3" in flags) == bool(r_drop)


def test_a_budget_is_spent_at_the_speed_of_a_trial_with_the_users_flags(data, monkeypatch):
    monkeypatch.setenv("PATH", ENV["PATH"])
    with pytest.raises(InputError, match="--no-such-flag"):
        Planner(data).within(Budget(5), ["--no-such-flag"])
    monkeypatch.setattr(budget, "_TRIAL_SECONDS", 0)
    flags = Planner(data).within(Budget(10_000), TINY_TRANSFORMER)
    assert f"--max-update={60 * Schedule(data).updates_in_epoch}" in flags


def test_fine_tuning_learns_the_new_corpus_and_keeps_what_it_lacks(trained, tmp_path):
    pairs = [(en, zh.replace("茶", "牛奶")) for en, zh in sample.corpus(400) if "rice" not in en]
    corpus = write(tmp_path / "c.tsv", [*map("\t".join, pairs), "We like tea.\t我们爱牛奶。"])
    output = recipe("train", corpus, tmp_path / "out", "--from", trained / "model", "--epochs=7")
    assert "can't learn to write: 爱" in output
    found = Translator.load(tmp_path / "out/model").translate(
        ["We like to drink tea.", "We like to eat rice."]
    )
    assert found == ["我们喜欢喝牛奶。", "我们喜欢吃米饭。"]


def test_back_translations_are_trained_on_and_never_held_out(tmp_path):
    pairs = list(sample.corpus(500))
    corpus = write(tmp_path / "c.tsv", map("\t".join, pairs[:200]))
    mono = write(
        tmp_path / "mono.txt", ["\ufeff" + pairs[0][1] + "\r", "", *(zh for _, zh in pairs)]
    )
    options = ["--mono", mono, "--updates=60", "--", *TINY_TRANSFORMER, "--r-drop=0"]
    recipe("train", corpus, tmp_path / "out", *options)

    data = tmp_path / "out/data"
    real, held_out = (
        set(lines(data / "train.zh")),
        lines(data / "valid.zh") + lines(data / "test.zh"),
    )
    assert real.union(held_out) <= {zh for _, zh in pairs[:200]}
    assert set(held_out).isdisjoint(lines(data / "synthetic.zh"))
    assert set(held_out).isdisjoint(lines(tmp_path / "out/reverse/data/train.zh"))
    made = json.loads((data / "report.json").read_text())["pairs"]["synthetic"]
    log = (tmp_path / "out/.stages/checkpoints.log").read_text("utf-8")
    assert int(re.search(r"train1 en-zh (\d+) examples", log)[1]) >= made > 200


def test_no_sentence_of_a_reference_is_back_translated(corpus, tmp_path, cli):
    test = write(tmp_path / "test.tsv", ["He came. Let us go.\t他来了。我们走吧。"])
    cli("prepare", "-sen", "-tzh", "--train", corpus, "--test", test, "--out", tmp_path / "data")
    mono = tmp_path / "mono.txt"
    mono.write_text("他来了。我们走吧。\n下雨了。我们走吧。\n天晴了。你好。\n", "gb18030")
    assert read_sentences([mono], tmp_path / "data", "gb18030") == ["天晴了。", "你好。"]


def test_monolingual_text_in_the_source_language_is_refused(corpus, tmp_path):
    mono = write(tmp_path / "mono.txt", sample.UNSEEN)
    assert "target language" in recipe("train", corpus, tmp_path / "out", "--mono", mono, status=1)


@pytest.mark.parametrize("options", [["--minutes", "0"], ["--minutes", "5", "--epochs", "2"]])
def test_a_senseless_budget_is_refused(corpus, tmp_path, options):
    assert "--minutes" in recipe("train", corpus, tmp_path, *options, status=2)
