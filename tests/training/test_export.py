from argparse import Namespace

import torch


def test_a_pretrained_translator_has_no_reverse_to_export(data, tmp_path, cli):
    settings = {"model": Namespace(arch="pretrained_transformer")}
    torch.save({"model": {}, "cfg": settings, "optimizer_history": []}, tmp_path / "a.pt")
    options = "--data", data, "--reverse", "--out", tmp_path / "model"
    assert "only --arch gru_pair" in cli("export", tmp_path / "a.pt", *options, status=1)
