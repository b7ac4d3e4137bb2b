import os
import pickle
import shutil
import sys
from pathlib import Path

import pytest
import torch
from building import batch, build
from fairseq import checkpoint_utils, options, utils
from helpers import TINY_TRANSFORMER, run
from torch.testing import assert_close

from fairseq_ext import InputError
from fairseq_ext.compat.patches import launching


class Payload:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return os.mkdir, (str(self.marker),)


def test_a_checkpoint_holding_code_is_refused_without_running_it(data, tmp_path):
    path, marker = tmp_path / "bad.pt", tmp_path / "ran"
    torch.save({"model": {}, "cfg": Payload(marker)}, path)
    with pytest.raises(pickle.UnpicklingError):
        checkpoint_utils.load_checkpoint_to_cpu(str(path))
    error = run("fairseq-ext", "export", path, "--data", data, "--out", tmp_path / "m", status=1)
    assert "could run code" in error
    assert list(tmp_path.iterdir()) == [path]


def test_a_setting_in_a_checkpoint_is_not_run_as_code(tmp_path):
    with pytest.raises(InputError, match="refusing to run"):
        utils.eval_str_list(f"__import__('os').mkdir({str(tmp_path / 'ran')!r})")
    assert not list(tmp_path.iterdir())
    assert utils.eval_str_list("[2] * 2 + [-1]", int) == [2, 2, -1]


def test_a_copy_that_fails_leaves_the_last_checkpoint_whole(tmp_path, monkeypatch):
    new, last = tmp_path / "new.pt", tmp_path / "last.pt"
    new.write_text("new")
    last.write_text("old")

    def refuse(*args):
        raise OSError("no links here")

    def fill_the_disk(source, destination):
        Path(destination).write_text("ne")
        raise OSError("disk full")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="disk full"):
        patch.setattr(Path, "hardlink_to", refuse)
        patch.setattr(shutil, "copyfile", fill_the_disk)
        checkpoint_utils.PathManager.copy(str(new), str(last), overwrite=True)
    assert (last.read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)
    checkpoint_utils.PathManager.copy(str(new), str(last), overwrite=True)
    assert last.read_text() == "new"


def test_the_stock_transformer_runs_on_a_pre_release_of_torch(data, monkeypatch):
    def output():
        task, model, *_ = build(data, " ".join(["transformer", *TINY_TRANSFORMER]))
        return model.eval()(**batch(task)["net_input"])[0]

    released = output()
    monkeypatch.setattr(torch, "__version__", "2.14.0a0+abc")
    assert_close(output(), released)


def test_the_rank_from_torchs_old_launcher_is_understood():
    args = options.get_training_parser().parse_args(["--local-rank=3"])
    assert args.device_id == 3


def test_hydra_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["bin/fairseq-hydra-train"])
    with pytest.raises(SystemExit, match="use fairseq-train"):
        launching.refuse_hydra()


def test_the_start_up_hook_loads_nothing_and_weakens_nothing(tmp_path):
    program = """
import sys
assert "_fairseq_ext_startup" in sys.modules
assert not {"fairseq_ext", "dataclasses", "torch"} & sys.modules.keys()
import dataclasses
before = dataclasses.dataclass
import fairseq
print(dataclasses.dataclass is before, "fairseq_ext" in sys.modules)
"""
    assert run(sys.executable, "-c", program, cwd=tmp_path) == "True False\n"


def test_registering_leaves_logging_alone_and_user_dir_still_works(tmp_path):
    program = """
import argparse, logging, os, fairseq_ext
fairseq_ext.register()
from fairseq import tasks, utils
utils.import_user_module(argparse.Namespace(user_dir="fairseq_ext"))
print("lowres_translation" in tasks.TASK_REGISTRY, logging.root.handlers)
print(os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"])
"""
    assert run(sys.executable, "-c", program, cwd=tmp_path) == "True []\n192\n"
