"""Damaged folders of today's format are refused with a message."""

import json
import shutil
import tarfile

import pytest
from helpers import ROOT

from fairseq_ext import InputError
from fairseq_ext.cli.main import main
from fairseq_ext.storage import check_folder

ODD_VALUES = [None, True, -1, 1.5, "x", "../x", [], [[]], [["en"]], [[1, 2]], {}, {"x": None}]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """A Transformer's folder of version 1, `transformer`, and its export as version 2, `model`."""
    root = tmp_path_factory.mktemp("damage")
    with tarfile.open(ROOT / "tests/storage/format1/transformer.tar.xz") as archive:
        archive.extractall(root, filter="data")
    weights, data = root / "transformer/model.pt", root / "data"
    assert main(["export", str(weights), f"--data={data}", f"--out={root / 'model'}"]) == 0
    return root


def zero(path):
    """Overwrite up to 4 kB in the middle of a file, and keep its size."""
    content = path.read_bytes()
    start = max(len(content) // 2 - 2048, 0)
    path.write_bytes((content[:start] + bytes(4096) + content[start + 4096 :])[: len(content)])
    return content


def test_zeros_in_any_file_of_a_model_are_refused(cli, folders, tmp_path):
    model = shutil.copytree(folders / "model", tmp_path / "model")
    assert {"model.bin", "model.pt", "text.json"} < {path.name for path in model.iterdir()}
    for path in sorted(set(model.iterdir()) - {model / "README.md"}):  # That is its owner's.
        content = zero(path)
        assert f"{path} is damaged" in cli("translate", model, stdin="He reads.\n", status=1)
        path.write_bytes(content)
    assert cli("translate", model, stdin="He likes to drink tea.\n") == "他喜欢喝茶。\n"


def test_zeros_in_any_file_of_a_data_folder_are_refused(cli, data, tmp_path):
    copy = shutil.copytree(data, tmp_path / "data")
    for path in [path for path in copy.iterdir() if path.stat().st_size]:
        content = zero(path)
        error = cli("smt", "tokens", "--data", copy, "--out", tmp_path / "tokens", status=1)
        assert f"{path} is damaged" in error
        path.write_bytes(content)


def variants(value):
    """Yield `value` with one part, at any depth, left out or replaced by an odd value."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        for key in list(value)[:7]:
            yield {name: part for name, part in value.items() if name != key}
            yield from (value | {key: part} for part in variants(value[key]))


@pytest.mark.parametrize("name", ["transformer", "model"])
def test_a_damaged_manifest_is_refused_or_harmless(folders, tmp_path, name):
    model = shutil.copytree(folders / name, tmp_path / "model")
    path = model / "manifest.json"
    whole = path.read_bytes()
    broken = [b"", whole[: len(whole) // 2], b"\xff" + whole, b"[" * 100_000]
    refused = 0
    for content in [*broken, *(json.dumps(one).encode() for one in variants(json.loads(whole)))]:
        path.write_bytes(content)
        try:
            assert check_folder(model, "model").model.directions
            assert content not in broken
        except InputError as error:
            assert str(model) in str(error)
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "upgrade fairseq-ext"),
        ({"kind": "estimator"}, "of the kind `estimator`, not `model`"),
        ({"complete": False}, "is unfinished"),
        ({"directions": []}, "manifest.json"),
        ({"files": {"../model.bin": {}}}, "manifest.json"),
    ],
)
def test_what_is_wrong_with_a_manifest_is_named(cli, folders, tmp_path, change, message):
    path = shutil.copytree(folders / "model", tmp_path / "model") / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    assert message in cli("translate", path.parent, stdin="He reads.\n", status=1)


def test_a_recipes_folder_points_to_its_model(cli, folders):
    assert f"give {folders / 'model'}" in cli("translate", folders, status=1)
