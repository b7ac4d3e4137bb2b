import json
import shutil
import subprocess

import pytest
import sample
import torch
from helpers import ENV, lines, run, tagged, write
from torch.testing import assert_close

from fairseq_ext import InputError, Translator
from fairseq_ext.training.export import export
from fairseq_ext.training.systems import NeuralSystem

ENGLISH, CHINESE = list(sample.UNSEEN), list(sample.UNSEEN.values())


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copytree(trained / "model", tmp_path / "moved")


def test_translate_agrees_with_fairseq_generate(trained, model):
    text = (trained / "data/test.en").read_bytes()
    output = run("fairseq-ext", "translate", model, "--exact", stdin=text)
    assert output.splitlines() == tagged((trained / "generate-test.txt").read_text("utf-8"), "D")


def test_a_transformer_translates_in_int8_without_torch(trained, model):
    program = (
        "import sys, fairseq_ext\n"
        "print(*fairseq_ext.Translator.load(sys.argv[1], 'cpu').translate(sys.stdin), sep='\\n')\n"
        "assert 'torch' not in sys.modules"
    )
    output = run("python", "-c", program, model, stdin=(trained / "data/test.en").read_bytes())
    references = lines(trained / "data/test.zh")
    assert sum(map(str.__eq__, output.splitlines(), references, strict=True)) >= 0.9 * len(
        references
    )


def test_a_short_line_of_two_sentences_is_translated_whole(model):
    found = Translator.load(model).translate(["I like to eat rice. We like to read books."])
    assert found == ["我喜欢吃米饭。我们喜欢读书。"]


def test_a_line_without_words_is_copied(model):
    assert Translator.load(model).translate(["* * *", "👍"]) == ["* * *", "👍"]


def test_one_line_comes_out_for_each_line_in(model):
    rows = [
        "\ufeff" + ENGLISH[0] + "\r",
        "",
        " \t",
        " ".join(ENGLISH * 60),
        "x" * 3000,
        "a\rb\u2028c",
    ]
    output = run("fairseq-ext", "translate", model, stdin="\n".join([*rows, ENGLISH[1]])).split(
        "\n"
    )
    assert output[:4] == [CHINESE[0], "", " \t", "".join(CHINESE * 60)]
    assert output[6:] == [CHINESE[1], ""]


def test_a_line_is_answered_before_the_input_ends_and_a_closed_pipe_is_quiet(model):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(["fairseq-ext", "translate", model], env=ENV, bufsize=0, **pipes) as tool:
        tool.stdin.write(f"{ENGLISH[0]}\n".encode())
        assert tool.stdout.readline().decode() == f"{CHINESE[0]}\n"
        tool.stdout.close()
        tool.stdin.write(f"{ENGLISH[1]}\n".encode())
        assert (tool.wait(), tool.stderr.read()) == (141, b"")


def test_python_translator_takes_any_iterable_but_one_string(model):
    translator = Translator.load(str(model))
    assert translator.translate(iter(ENGLISH), beam=1) == CHINESE
    assert translator.translate([]) == []
    with pytest.raises(TypeError):
        translator.translate(ENGLISH[0])


def test_export_averages_and_keeps_no_path(trained, tmp_path):
    state = torch.load(trained / "checkpoints/checkpoint_last.pt", weights_only=True)
    name = "decoder.layers.0.fc1.weight"
    weight = state["model"][name]
    torch.save(state, tmp_path / "a.pt")
    state["model"][name] = weight + 1
    torch.save(state, tmp_path / "b.pt")
    export([tmp_path / "a.pt", tmp_path / "b.pt"], trained / "data", tmp_path / "model")
    exported = tmp_path / "model/model.pt"
    assert_close(torch.load(exported, weights_only=True)["model"][name], weight + 0.5)
    assert trained.parent.name.encode() not in exported.read_bytes()


def test_a_lower_loss_ranks_as_a_better_checkpoint(trained, tmp_path):
    path = trained / "checkpoints/checkpoint_best.pt"
    assert NeuralSystem("", trained / "data", trained).validation_score() > 90
    state = torch.load(path, weights_only=True)
    state["cfg"]["checkpoint"]["maximize_best_checkpoint_metric"] = False
    state["extra_state"]["val_loss"] = 2.5
    (tmp_path / "checkpoints").mkdir()
    torch.save(state, tmp_path / "checkpoints/checkpoint_best.pt")
    assert NeuralSystem("", trained / "data", tmp_path).validation_score() == -2.5


def test_export_refuses_the_data_of_another_model(trained, tmp_path):
    corpus = write(tmp_path / "c.tsv", map("\t".join, sample.corpus(300)))
    run(
        "fairseq-ext", "prepare", "-s", "en", "-t", "zh", "--train", corpus, "--out", tmp_path / "d"
    )
    with pytest.raises(InputError, match="trained on other data"):
        export([trained / "checkpoints/checkpoint_best.pt"], tmp_path / "d", tmp_path / "model")


def test_a_truncated_model_is_named(model):
    (model / "model.pt").write_bytes((model / "model.pt").read_bytes()[:999])
    assert "model.pt is truncated" in run("fairseq-ext", "translate", model, status=1)


def test_a_model_of_a_newer_format_asks_for_an_upgrade(model):
    manifest = json.loads((model / "manifest.json").read_text())
    (model / "manifest.json").write_text(json.dumps(manifest | {"version": 99}))
    with pytest.raises(InputError, match=r"format version 99.*upgrade"):
        Translator.load(model)
