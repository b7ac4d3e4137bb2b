import os
import socket
from argparse import _SubParsersAction
from pathlib import Path

import ctranslate2
import pytest
import torch
from helpers import ENV, run, write

from fairseq_ext import Translator, devices
from fairseq_ext.cli.main import build_parser
from fairseq_ext.cli.recipes.shell import _read_requests

VISIBLE = "CUDA_VISIBLE_DEVICES"


def commands(parser):
    groups = [action for action in parser._actions if isinstance(action, _SubParsersAction)]
    for group in groups:
        for inner in group.choices.values():
            yield from commands(inner)
    if not groups:
        yield parser


def test_every_command_takes_cpu():
    found = list(commands(build_parser()))
    assert len(found) > 25
    assert [command.prog for command in found if "--cpu" not in command.format_help()] == []


def test_cpu_hides_the_gpus_from_every_library(cli, monkeypatch):
    monkeypatch.setenv(VISIBLE, "0")
    cli("segment", "--lang", "en", "--cpu", stdin="a\n")
    assert os.environ[VISIBLE] == ""


@pytest.mark.parametrize(
    ("visible", "options", "seen"),
    [
        ("2,3", [], "2"),
        ("", [], ""),
        ("2,3", ["--cpu"], ""),
        ("2,3", ["--", "--cpu"], ""),
        ("2,3", ["--", "--distributed-world-size=2"], "2,3"),
    ],
)
def test_a_recipe_sees_one_gpu_unless_told_otherwise(tmp_path, visible, options, seen):
    script = write(tmp_path / "show.sh", [f'echo "${VISIBLE}"'])
    assert (
        run("fairseq-ext", "recipe", script, *options, env=ENV | {VISIBLE: visible}) == f"{seen}\n"
    )


def test_a_gpu_that_torch_has_no_kernels_for_is_not_used(monkeypatch, capsys):
    def fail(*args, **kwargs):
        raise RuntimeError("no kernel image is available\nmore")

    monkeypatch.setenv(VISIBLE, "0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    assert not devices.torch_has_gpu.__wrapped__()
    assert os.environ[VISIBLE] == ""
    assert capsys.readouterr().err.endswith("runs on the CPU: no kernel image is available\n")


def test_a_gpu_that_ctranslate2_cannot_use_leaves_int8_on_the_cpu(trained, monkeypatch, capsys):
    line = (trained / "data/test.en").read_text("utf-8").partition("\n")[0]
    expected = Translator.load(trained / "model", "cpu").review([line])
    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 1)
    opened = ctranslate2.Translator

    def cpu_only(folder, device, **options):
        if device != "cpu":
            raise RuntimeError("Library libcublas.so.12 is not found")
        return opened(folder, device, **options)

    monkeypatch.setattr("ctranslate2.Translator", cpu_only)
    assert Translator.load(trained / "model").review([line]) == expected
    assert "libcublas" in capsys.readouterr().err


def test_a_recipes_next_request_does_not_bring_a_hidden_gpu_back(monkeypatch):
    monkeypatch.setenv(VISIBLE, "0")
    ours, script = socket.socketpair()
    with ours, script:
        script.sendall(
            "\0".join([str(Path.cwd()), "1", f"{VISIBLE}=0", "1", "ask", ""]).encode() * 2
        )
        requests = _read_requests(ours, None)
        next(requests)
        devices.hide_gpus()
        assert next(requests) == ["ask"]
    assert os.environ[VISIBLE] == ""
