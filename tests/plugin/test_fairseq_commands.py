"""fairseq's own commands, with the plugin, on tiny models."""

import io
import json
import re
import socket
import subprocess
import time
from functools import partial
from importlib import import_module

import ctranslate2
import pytest
import sacrebleu
import sample
import torch
from helpers import ENV, FAST, PLUGIN, TINY_TRANSFORMER, lines, run, tagged, write
from torch.testing import assert_close

from fairseq_ext.parsing import sources
from fairseq_ext.text.codec import TextCodec

LSTM = "--arch attention_lstm --embed-dim 32 --hidden-size 64 --attention-size 32".split()
SETTINGS = ["--batch-size", "32", "--lr", "0.01", "--log-format", "json", "--no-epoch-checkpoints"]


def validations(log):
    return [json.loads(found) for found in re.findall(r"\| valid \| (\{.*\})", log)]


def load(path):
    return torch.load(path, weights_only=True)


@pytest.fixture
def fairseq(capfd, monkeypatch):
    """Runs one of fairseq's commands in this process, which has the plugin already."""

    def call(command, *arguments, stdin=b""):
        words = [str(word) for word in arguments if word not in ("--user-dir", "fairseq_ext")]
        monkeypatch.setattr("sys.argv", [f"fairseq-{command}", *words])
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capfd.readouterr()
        import_module(f"fairseq_cli.{command}").cli_main()
        return capfd.readouterr()

    return call


@pytest.fixture
def interactive(fairseq, trained):
    model = trained / "model"
    return partial(fairseq, "interactive", model, "--path", model / "model.pt", "--buffer-size=8")


def test_lstm_learns_and_is_chosen_by_bleu_on_raw_text(data, tmp_path):
    log = run(
        "fairseq-train", data, *FAST, *LSTM, *SETTINGS, "--max-epoch=12", "--save-dir", tmp_path
    )
    scores = [float(record["valid_bleu"]) for record in validations(log)]
    assert scores[0] < max(scores) > 80
    best = tmp_path / "checkpoint_best.pt"
    assert load(best)["extra_state"]["val_loss"] == max(scores)

    output = run(
        *("fairseq-generate", data, *PLUGIN, "--path", best),
        *("--gen-subset=valid", "--beam=1", "--print-alignment"),
    )
    hypotheses, references = tagged(output, "D"), [lines(data / "valid.zh")]
    for pieces, links in zip(tagged(output, "H"), tagged(output, "A"), strict=True):
        assert [link.split("-")[1] for link in links.split()] == list(
            map(str, range(len(pieces.split())))
        )

    log = run(
        *("fairseq-validate", data, *PLUGIN, "--path", best),
        *("--precision=fp32", "--batch-size=16", "--log-format=json"),
    )
    (record,) = validations(log)
    bleu = sacrebleu.corpus_bleu(hypotheses, references, tokenize="zh").score
    chrf = sacrebleu.corpus_chrf(hypotheses, references).score
    assert float(record["valid_bleu"]) == pytest.approx(bleu, abs=0.01)
    assert float(record["valid_chrf"]) == pytest.approx(chrf, abs=0.01)


def test_interactive_reads_and_writes_raw_text_with_only_the_model_folder(trained):
    model = trained / "model"
    output = run(
        *("fairseq-interactive", model, "--user-dir=fairseq_ext", "--path", model / "model.pt"),
        *("--buffer-size=8", "--batch-size=8"),
        stdin="\n".join(sample.UNSEEN) + "\n",
    )
    assert tagged(output, "D") == list(sample.UNSEEN.values())


def test_interactive_answers_each_line_of_a_file_once(interactive, tmp_path):
    (source, translation), *_ = sample.UNSEEN.items()
    rows = [f"\ufeff{source}", "", source.replace(" ", "\r", 1), "tea " * 1100, " \t", source]
    options = "--input", write(tmp_path / "input", rows), "--max-len-b=30", "--batch-size=3"
    output, warning = interactive(*options)
    found = tagged(output, "D")
    assert found.pop(3)
    assert found == [translation, "", translation, "", translation]
    assert "only 1,023 of the 1,100 pieces of 'tea tea" in warning


def test_interactive_refuses_what_it_cannot_read(interactive, tmp_path):
    with pytest.raises(SystemExit, match="standard input:1: not utf-8"):
        interactive(stdin="茶\n".encode("gbk"))
    with pytest.raises(SystemExit, match="missing does not exist"):
        interactive("--input", tmp_path / "missing")


def test_interactive_cuts_constraints_by_the_targets_rules(interactive):
    line = "Does your friend like to drink tea?\t明天会在学校\n"
    (found,) = tagged(interactive("--constraints", "--beam=10", stdin=line.encode()).out, "D")
    assert "明天会在学校" in found


def test_interactive_gives_each_line_its_own_tree(fairseq, cli, corpus, tmp_path, monkeypatch):
    data = tmp_path / "data"
    cli("prepare", "-s", "en", "-t", "zh", "--train", corpus, "--out", data, "--random-trees")
    fairseq(
        *("train", data, *FAST, "--task=dependency_translation", "--arch=dependency_transformer"),
        *(*TINY_TRANSFORMER, *SETTINGS, "--max-update=1", "--disable-validation"),
        *("--save-dir", tmp_path),
    )
    devices = []
    monkeypatch.setattr(
        sources, "load", lambda folder, device: devices.append(device) or sources.RandomTrees()
    )

    def scores(*options):
        text = "Tom likes α tea in the park\nTom likes β tea in the park\n"
        model = "--path", tmp_path / "checkpoint_last.pt", "--max-len-b=3", "--cpu"
        output = fairseq("interactive", data, *model, *options, stdin=text.encode()).out
        assert len(set(tagged(output, "S"))) == 1
        return [list(map(float, line.split())) for line in tagged(output, "P")]

    alone = scores()
    assert alone[0] != pytest.approx(alone[1], abs=1e-3)
    assert_close(scores("--buffer-size=2", "--batch-size=2"), alone, atol=2e-4, rtol=0)
    assert devices == ["cpu", "cpu"]


def test_an_average_starts_from_a_checkpoint_that_has_none(fairseq, data, tmp_path):
    command = "train", data, *FAST, *LSTM, *SETTINGS, "--disable-validation", "--save-dir", tmp_path
    fairseq(*command, "--max-update=1")
    before = load(tmp_path / "checkpoint_last.pt")["model"]
    fairseq(*command, "--max-update=2", "--store-ema", "--ema-decay=0.75")
    after = load(tmp_path / "checkpoint_last.pt")
    expected = {name: 0.75 * before[name] + 0.25 * after["model"][name] for name in before}
    assert_close(dict(after["extra_state"]["ema"]), expected)


def test_stock_transformer_saved_without_the_plugin_translates_a_padded_batch(data, tmp_path):
    run(
        *("fairseq-train", data, "--arch=transformer", *TINY_TRANSFORMER, "--optimizer=adam"),
        *(*SETTINGS, "--max-update=2", "--save-dir", tmp_path),
        *("--eval-bleu", '--eval-bleu-args={"beam": 1, "max_len_b": 3}'),
    )
    command = ["fairseq-generate", data, *PLUGIN, "--path", tmp_path / "checkpoint_last.pt"]
    together = tagged(run(*command, "--beam=2", "--max-len-b=5", "--batch-size=75"), "H")
    assert len(together) == 75
    assert together == tagged(run(*command, "--beam=2", "--max-len-b=5", "--batch-size=1"), "H")


def test_a_killed_run_resumes_to_the_same_weights(data, tmp_path):
    command = [
        *("fairseq-train", str(data), *FAST, *LSTM, *SETTINGS, "--dropout=0.2", "--max-update=120"),
        *("--save-interval-updates=10", "--disable-validation", "--save-dir"),
    ]
    last = tmp_path / "killed/checkpoint_last.pt"
    with subprocess.Popen([*command, last.parent], env=ENV, stdout=subprocess.DEVNULL) as process:
        while not last.exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert load(last)["optimizer_history"][-1]["num_updates"] < 120
    assert "Loaded checkpoint" in run(*command, last.parent)
    run(*command, tmp_path / "whole")
    assert_close(load(last)["model"], load(tmp_path / "whole/checkpoint_last.pt")["model"])


def test_two_processes_train_and_resume_on_loopback(data, tmp_path):
    def train(updates):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        return run(
            *("torchrun", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"),
            *("--no-python", "fairseq-train", data, *FAST, "--cpu", "--arch=lowres_transformer"),
            *(*TINY_TRANSFORMER, *SETTINGS, "--save-dir", tmp_path, f"--max-update={updates}"),
            env=ENV | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
        )

    assert "training on 2 devices" in train(3)
    log = train(6)
    assert re.search(r"Loaded checkpoint .* @ 3 updates", log)
    assert "valid_bleu" in validations(log)[-1]
    assert load(tmp_path / "checkpoint_last.pt")["optimizer_history"][-1]["num_updates"] == 6


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--num-batch-buckets=3"], "numpy 2"),
        (["-s", "zh", "-t", "en"], "prepared for en to zh"),
        (["--distributed-world-size=2"], "torchrun"),
        (["--distributed-init-method=env://"], "torchrun"),
        (["--memory-efficient-fp16"], "with fused_adam"),
        (["--memory-efficient-fp16", "--optimizer=muon"], "with muon"),
        (["--tensorboard-logdir=logs"], "install tensorboardX"),
    ],
)
def test_settings_that_cannot_work_are_refused(
    fairseq, data, tmp_path, monkeypatch, flags, message
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr("fairseq.logging.progress_bar.SummaryWriter", None)
    with pytest.raises(SystemExit, match=message):
        fairseq("train", data, *FAST, *LSTM, *SETTINGS, "--save-dir", tmp_path, *flags)


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("fairseq-train", [*LSTM, "--bf16"]),
        ("fairseq-generate", ["--path=x", "--num-batch-buckets=3"]),
    ],
)
def test_a_refusal_is_one_line(data, tmp_path, command, flags):
    *_, line = run(command, data, *PLUGIN, *flags, status=1, cwd=tmp_path).splitlines()
    assert re.fullmatch("error: .* for TPUs.*", line)


def test_ctranslate2_converts_our_transformer_and_translates_the_same(trained, tmp_path):
    model = trained / "model"
    run(
        *("ct2-fairseq-converter", "--user_dir=fairseq_ext", "--data_dir", model),
        *("--model_path", model / "model.pt", "--output_dir", tmp_path / "ct2"),
    )
    generated = (trained / "generate-test.txt").read_text("utf-8")
    sources = tagged(generated, "S")
    assert sources == lines(trained / "data/test.en")
    found = ctranslate2.Translator(str(tmp_path / "ct2")).translate_batch(
        list(map(TextCodec.load(model).source.encode, sources)), beam_size=4
    )
    assert [" ".join(result.hypotheses[0]) for result in found] == tagged(generated, "H")
