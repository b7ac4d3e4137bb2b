"""Folders that the first release wrote still open. `format1/write.py` made them."""

import json
import tarfile

import numpy as np
import pytest
import sample
from helpers import FAST, ROOT, lines, run

from fairseq_ext.corpus.report import Report
from fairseq_ext.data.phrase_examples import Examples, Layout
from fairseq_ext.phrase_based.examples import describe
from fairseq_ext.phrase_based.vectors import Vectors
from fairseq_ext.storage import ModelKind, check_folder

ARCHIVES = ROOT / "tests/storage/format1"
OUTPUTS = json.loads((ARCHIVES / "outputs.json").read_text("utf-8"))
KINDS = {
    "data": ["data", "labelled"],
    "model": ["transformer", "lstm", "phrase", "dependency", "gru-pair"],
    "estimator": ["svr", "regressor", "cross-encoder"],
} | {kind: [kind] for kind in ("parser", "tokens", "tables", "vectors", "examples", "tuning")}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format1")
    for path in ARCHIVES.glob("*.tar.xz"):
        with tarfile.open(path) as archive:
            archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(autouse=True)
def old(unpacked, monkeypatch):
    """Runs each test among the old folders, and fails it if it changes any of their files."""
    monkeypatch.chdir(unpacked)
    before = contents(unpacked)
    yield unpacked
    assert contents(unpacked) == before


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_opens_with_all_its_files(old, kind):
    for folder in (old / name for name in KINDS[kind]):
        assert json.loads((folder / "manifest.json").read_bytes())["version"] == 1
        files = {*check_folder(folder, kind).files, "manifest.json"}
        assert files == {path.name for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("name", "engine", "direction"),
    [
        ("transformer", "ctranslate2", ("en", "zh")),
        ("lstm", "fairseq", ("en", "zh")),
        ("phrase", "phrase_based", ("en", "zh")),
        ("dependency", "fairseq", ("th", "zh")),
    ],
)
def test_a_model_gets_its_engine_and_direction(old, name, engine, direction):
    assert check_folder(old / name, "model").model == ModelKind(engine, [direction])


@pytest.mark.parametrize("command", OUTPUTS)
def test_a_command_prints_what_the_release_printed(cli, old, command):
    source, expected = OUTPUTS[command]["stdin"], OUTPUTS[command]["stdout"]
    stdin = (old / source).read_text("utf-8") if source else ""
    found = cli(*command.split(), stdin=stdin).splitlines()
    if command.startswith("qe"):
        # The cross-encoder runs in bf16 or in fp32, as the CPU allows.
        tolerance = 0.005 if "cross-encoder" in command else 0.0001
        found = pytest.approx(list(map(float, found)), abs=tolerance)
        expected = list(map(float, expected))
    assert found == expected


def test_vectors_are_those_that_their_examples_were_made_with(old):
    vectors = Vectors.load(old / "vectors")
    assert Layout.load(old / "examples").sides == describe([vectors])
    (phrases,) = Examples.load(old / "examples", "test").sides
    np.testing.assert_array_equal(phrases.word_vectors, vectors.word_vectors)


def test_old_tables_make_a_new_system(cli, tmp_path):
    ini = tmp_path / "moses.ini"
    cli("smt", "config", "--tables=tables", "--lm=lm.arpa", "--reordering=wbe-mslr", "--out", ini)
    source, target = (lines(f"tokens/train.{side}")[0] for side in ("src", "tgt"))
    assert cli("smt", "decode", "--config", ini, stdin=source) == f"{target}\n"


def test_old_labelled_data_trains_the_same_estimator(cli, tmp_path):
    cli("qe", "train", "labelled", "--system=svr", "--out", tmp_path / "svr")
    files = "--src edited.src --mt edited.mt"
    found = cli("qe", "predict", tmp_path / "svr", *files.split()).split()
    expected = OUTPUTS[f"qe predict svr {files}"]["stdout"]
    assert list(map(float, found)) == pytest.approx(list(map(float, expected)), abs=0.002)


def test_an_old_model_trains_on_with_its_old_data_and_exports_anew(cli, tmp_path):
    shape = "--encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 32 "
    shape += "--encoder-ffn-embed-dim 48 --encoder-attention-heads 2 --decoder-attention-heads 2 "
    shape += "--encoder-normalize-before --decoder-normalize-before "
    shape += "--share-decoder-input-output-embed --arch lowres_transformer"
    training = "--finetune-from-model transformer/model.pt --max-update 3 --batch-size 32 --lr 1e-4"
    run("fairseq-train", "data", *FAST, *shape.split(), *training.split(), "--save-dir", tmp_path)
    cli("export", tmp_path / "checkpoint_best.pt", "--data", "data", "--out", tmp_path / "model")
    found = cli("translate", tmp_path / "model", stdin="\n".join(sample.UNSEEN))
    assert found.splitlines() == list(sample.UNSEEN.values())


def test_a_data_folders_report_is_read_as_recipes_read_it(old):
    report = Report.load(old / "data")
    assert (report.pairs["train"], report.handful) == (len(lines(old / "data/train.en")), False)
