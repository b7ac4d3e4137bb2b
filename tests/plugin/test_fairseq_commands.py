"""fairseq's own commands, with the plugin, on tiny models."""

import json
import re
import socket
import subprocess
import time

import ctranslate2
import pytest
import sacrebleu
import sample
import torch
from helpers import ENV, FAST, PLUGIN, TINY_TRANSFORMER, lines, run, tagged
from torch.testing import assert_close

from fairseq_ext.text.codec import TextCodec

LSTM = "--arch attention_lstm --embed-dim 32 --hidden-size 64 --attention-size 32".split()
SETTINGS = ["--batch-size", "32", "--lr", "0.01", "--log-format", "json", "--no-epoch-checkpoints"]


def validations(log):
    return [json.loads(found) for found in re.findall(r"\| valid \| (\{.*\})", log)]


def load(path):
    return torch.load(path, weights_only=True)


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
        (["--bf16"], "for TPUs"),
        (["--num-batch-buckets=3"], "numpy 2"),
        (["-s", "zh", "-t", "en"], "prepared for en to zh"),
        (["--distributed-world-size=2"], "torchrun"),
    ],
)
def test_settings_that_cannot_work_are_refused_in_one_line(data, tmp_path, flags, message):
    command = ["fairseq-train", data, *FAST, *LSTM, *SETTINGS, "--save-dir", tmp_path, *flags]
    assert message in run(*command, status=1, env=ENV | {"CUDA_VISIBLE_DEVICES": ""})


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
