import io

import pytest
import sample
import torch
import toys
from helpers import TINY_TRANSFORMER, run, write
from hypothesis import settings

import fairseq_ext
from fairseq_ext.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)
fairseq_ext.register()


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "sample.tsv"
    return write(path, map("\t".join, sample.corpus(1500)))


@pytest.fixture(scope="session")
def data(corpus):
    folder = corpus.parent / "data"
    run("fairseq-ext", "prepare", "-s", "en", "-t", "zh", "--train", corpus, "--out", folder)
    return folder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return toys.tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def cli(capfd, monkeypatch):
    """Like `run("fairseq-ext", ...)`, but in this process, which has imported torch already."""

    def call(*arguments, stdin="", status=0):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        capfd.readouterr()
        found = main(list(map(str, arguments)))
        out, error = capfd.readouterr()
        assert found == status, error
        return error if status else out

    return call


@pytest.fixture(scope="session")
def train_command(corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("recipe") / "it's a 文件夹"
    return [
        *("fairseq-ext", "recipe", "train", "-s", "en", "-t", "zh", "--train", corpus),
        *("--out", out, "--updates", "700", "--", *TINY_TRANSFORMER, "--dropout", "0"),
        *("--r-drop", "0"),
    ]


@pytest.fixture(scope="session")
def trained(train_command):
    """The output folder of `recipe train`, with a Transformer that has learnt the sample."""
    run(*train_command)
    return train_command[train_command.index("--out") + 1]
