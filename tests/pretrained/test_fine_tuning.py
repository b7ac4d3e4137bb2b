"""`recipe train --from` and `--teacher`, as users run them."""

import json

import published
import pytest
import sample
from helpers import FAST, TINY_TRANSFORMER, lines, recipe, run, write

from fairseq_ext import Translator
from fairseq_ext.pretrained.origin import Origin
from fairseq_ext.training.corrections import _divide
from fairseq_ext.training.flags import Flags, as_flags
from fairseq_ext.training.tuning_planner import shape_of

CORRECTIONS = {
    "Do not drink tea.": "请勿喝茶。",
    "We like tea. We want to read.": "我们爱茶，想读书。",
    "We want to read notes.txt today.": "今天我们想看notes.txt。",
}


def test_corrections_are_all_learnt_and_the_rest_is_kept(trained, tmp_path):
    corpus = write(tmp_path / "c.tsv", map("\t".join, CORRECTIONS.items()))
    shorter = "--updates=120", "--", "--rehearsal-tokens=96", "--rehearsal=5", "--lr=0.003"
    output = recipe("train", corpus, tmp_path / "out", "--from", trained / "model", *shorter)
    assert "勿" in next(line for line in output.splitlines() if "lacks:" in line)
    assert "0 → 3" in output

    before, after = (Translator.load(folder / "model") for folder in (trained, tmp_path / "out"))
    assert after.translate(CORRECTIONS) == list(CORRECTIONS.values())
    others = [source for source, _ in sample.corpus(100)]
    assert (
        sum(map(str.__eq__, before.translate(others), after.translate(others), strict=True)) >= 90
    )


def test_a_model_that_validates_worse_than_its_parent_is_not_handed_back(trained, tmp_path):
    pairs = list(sample.corpus(60))
    valid = write(tmp_path / "valid.tsv", map("\t".join, pairs))
    corpus = write(tmp_path / "c.tsv", ["We like tea.\t茶茶茶"])
    options = "--valid", valid, "--updates=20", "--", "--rehearsal=0", "--lr=0.05"
    output = recipe("train", corpus, tmp_path, "--from", trained / "model", *options)
    assert "`model` is the parent" in output
    weights = [folder / "model.bin" for folder in (trained / "model", tmp_path / "model")]
    assert weights[0].read_bytes() == weights[1].read_bytes()
    assert weights[0].read_bytes() != (tmp_path / "tuned/model.bin").read_bytes()


def test_nllb_learns_a_language_and_characters_that_it_lacks(tmp_path):
    pairs = {"ᠮᠣᠩᠭᠣᠯ ᠬᠡᠯᠡ": "蒙古语", "ᠨᠣᠮ\u202fᠢ ᠪᠢᠲᠡᠭᠡᠢ": "请勿，书"}
    corpus, out = write(tmp_path / "c.tsv", map("\t".join, pairs.items())), tmp_path / "out"
    output = run(
        "fairseq-ext", "recipe", "train", "-s", "mn-Mong", "-t", "zh", "--train", corpus,
        "--from", published.publish("nllb", tmp_path / "nllb"), "--out", out,
        "--", "--lr=0.01", "--rehearsal=0",
    )  # fmt: skip
    assert "forbids commercial use" in output
    assert Origin.load(out / "model") == Origin(
        "nllb", "cc-by-nc-4.0", ["__mn-Mong__"], ["zho_Hans"]
    )
    for exact in (False, True):
        assert Translator.load(out / "model", exact=exact).translate(pairs) == list(pairs.values())


def test_a_student_learns_from_its_teacher_but_no_held_out_sentence(trained, tmp_path):
    pairs = list(sample.corpus(400))
    corpus = write(tmp_path / "c.tsv", map("\t".join, pairs[:100]))
    mono = write(tmp_path / "mono.txt", (source for source, _ in pairs))
    options = "--teacher", trained / "model", "--mono-source", mono, "--updates=5"
    recipe("train", corpus, tmp_path, *options, "--", *TINY_TRANSFORMER)

    data = tmp_path / "data"
    made = dict(zip(lines(data / "synthetic.en"), lines(data / "synthetic.zh"), strict=True))
    assert len(made) > 200 and len(made.items() & set(pairs)) > 0.9 * len(made)
    assert made.keys().isdisjoint(lines(data / "valid.en") + lines(data / "test.en"))
    assert json.loads((data / "report.json").read_text())["pairs"]["train"] < 100


@pytest.mark.parametrize(
    ("options", "message", "status"),
    [
        (["--mono-source", "a.txt"], "needs a --teacher", 2),
        (["--from", "/no/such/folder"], "neither a folder nor", 1),
    ],
)
def test_options_that_cannot_work_are_refused(corpus, tmp_path, options, message, status):
    assert message in recipe("train", corpus, tmp_path, *options, status=status)


@pytest.mark.parametrize(
    ("text", "sizes", "parts"),
    [
        ("一二，三四五，六七八九。", [6, 5], ["一二，三四五，", "六七八九。"]),
        ("one 3.5 three four", [1, 1], ["one 3.5", " three four"]),
        ("一二三四", [1, 1], []),
    ],
)
def test_a_translation_is_divided_at_joints_in_proportion(text, sizes, parts):
    assert _divide(text, sizes) == parts


def test_fairseq_fine_tunes_on_a_grown_vocabulary_with_its_own_flag(trained, cli, tmp_path):
    corpus, model = write(tmp_path / "c.tsv", ["Do not.\t请勿。"]), trained / "model"
    cli("prepare", "-sen", "-tzh", "--train", corpus, "--from", model, "--out", tmp_path / "data")
    shape = as_flags(shape_of(model), Flags([]))
    log = run(
        "fairseq-train", tmp_path / "data", *FAST, "--arch=lowres_transformer", *shape,
        "--finetune-from-model", model / "model.pt", "--max-update=1", "--max-tokens=99",
        "--no-save", "--save-dir", tmp_path,
    )  # fmt: skip
    assert "Loaded checkpoint" in log
