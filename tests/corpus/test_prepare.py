import json
import random
import sys

import pytest
import sample
from fairseq.data import Dictionary, data_utils
from helpers import lines, run, write

from fairseq_ext.text.codec import TextCodec

SPLITS = ("train", "valid", "test")


def prepare(*options, languages=("en", "zh"), status=0):
    command = ["fairseq-ext", "prepare", "-s", languages[0], "-t", languages[1]]
    return run(*command, *options, status=status)


def table(path, pairs):
    return write(path, map("\t".join, pairs))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_drawn_splits_are_seeded_and_share_no_sentence(tmp_path):
    pairs = sample.corpus(400)
    pairs += [(en, zh + "啊") for en, zh in pairs[:200]] + [
        (f"So {en}", zh) for en, zh in pairs[100:]
    ]
    corpus = table(tmp_path / "c.tsv", pairs)
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        prepare("--train", corpus, "--out", tmp_path / name, "--seed", seed)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert lines(tmp_path / "a/test.en") != lines(tmp_path / "c/test.en")
    for lang in ("en", "zh"):
        splits = [lines(tmp_path / f"a/{split}.{lang}") for split in SPLITS]
        assert sum(map(len, splits)) == 900
        assert 40 <= len(splits[1]) <= 45 and 40 <= len(splits[2]) <= 45
        assert sum(len(set(split)) for split in splits) == len(set().union(*splits))


def test_each_faulty_pair_is_dropped_whole_and_reported(tmp_path):
    good = sample.corpus(40)
    held_out = [("Unseen.", "没见过。"), ("OK", "OK"), ("Blank", "")]
    faulty = {
        "blank": ("No translation.", " \u3000"),
        "wrong script": ("Not translated.", "Not translated."),
        "duplicate": (good[0][0] + "  ", good[0][1]),
        "too long": ("word " * 70, "词" * 70),
        "bad length ratio": ("No.", "不" * 55),
        "also in valid or test": ("Never seen it.", "没见过。"),
    }
    train = table(tmp_path / "c.tsv", [*good[:20], *faulty.values(), *good[20:]])
    test, out = table(tmp_path / "t.tsv", held_out), tmp_path / "out"
    printed = prepare(
        *("--train", train, "--valid", test, "--test", test), "--max-length=60", "--out", out
    )
    assert all(f"1 {reason}" in printed for reason in faulty)
    assert json.loads((out / "report.json").read_text())["dropped"]["train"] == dict.fromkeys(
        faulty, 1
    )
    assert list(zip(lines(out / "train.en"), lines(out / "train.zh"), strict=True)) == good
    assert lines(out / "test.zh") == ["没见过。", "OK"]


@pytest.mark.parametrize("bpe", ["joint", "separate"])
@pytest.mark.parametrize("granularity", ["word", "word+bpe", "char", "char+bpe"])
def test_fairseq_reads_back_exactly_the_text(tmp_path, granularity, bpe):
    marks = ["<unk>", "</s>", "a@@ b@@", "|||", "▁ ￭", "&amp;", "#fairseq:overwrite"]
    pairs = [(f"แม่ทำน้ำส้ม {n} {mark}", f"妈妈做{n}杯 {mark}") for n in range(9) for mark in marks]
    out = tmp_path / "out"
    options = ["--granularity", granularity, "--bpe", bpe, "--out", out]
    prepare("--train", table(tmp_path / "c.tsv", pairs), *options, languages=("tha", "ZH"))

    codec = TextCodec.load(out)
    assert (lines(out / "dict.th.txt") == lines(out / "dict.zh.txt")) == (bpe == "joint")
    for index, (lang, side) in enumerate([("th", codec.source), ("zh", codec.target)]):
        words = Dictionary.load(str(out / f"dict.{lang}.txt"))
        dataset = data_utils.load_indexed_dataset(str(out / f"train.th-zh.{lang}"), words)
        text = lines(out / f"train.{lang}")
        assert len(dataset) == len(text) == 57 and set(text) < {pair[index] for pair in pairs}
        for tokens, line in zip(dataset, text, strict=True):
            assert side.decode(words.string(tokens)) == line
            assert tokens.tolist() == [*map(words.index, side.encode(line)), words.eos()]


def test_several_processes_keep_the_pairs_in_order(tmp_path):
    numbers = random.Random(1).sample(range(10**6), 52_000)
    corpus = table(tmp_path / "c.tsv", ((f"room {n}", f"{n}号房") for n in numbers))
    held_out = table(tmp_path / "t.tsv", [("hall", "大厅")])
    prepare("--train", corpus, "--valid", held_out, "--test", held_out, "--out", tmp_path / "out")
    assert lines(tmp_path / "out/train.en") == [f"room {n}" for n in numbers]
    assert lines(tmp_path / "out/train.zh") == [f"{n}号房" for n in numbers]


def test_the_segmenter_is_stored_with_the_data(corpus, tmp_path):
    prepare("--train", corpus, "--granularity=word", "--segmenter=jieba", "--out", tmp_path)
    assert TextCodec.load(tmp_path).target.rules.segmenter == "jieba"


def test_a_second_run_replaces_only_its_own_files(corpus, tmp_path):
    write(tmp_path / "notes.txt", ["mine"])
    prepare("--train", corpus, "--out", tmp_path)
    prepare("--train", corpus, "--out", tmp_path, "--granularity=char")
    assert lines(tmp_path / "notes.txt") == ["mine"]
    assert not list(tmp_path.glob("*.codes"))


def test_a_failed_run_changes_nothing(corpus, tmp_path):
    write(tmp_path / "train.en", ["mine"])
    assert "train.en would be overwritten" in prepare(
        "--train", corpus, "--out", tmp_path, status=1
    )
    assert "found neither" in prepare(
        "--train", tmp_path / "no", "--out", tmp_path / "new", status=1
    )
    assert contents(tmp_path) == {"train.en": b"mine\n"}


def test_too_few_pairs_to_split_is_said(tmp_path):
    corpus = table(tmp_path / "c.tsv", sample.corpus(2))
    assert "too few" in prepare("--train", corpus, "--out", tmp_path / "out", status=1)


def test_preparing_never_imports_torch(corpus, tmp_path):
    program = (
        "import sys; from fairseq_ext.cli.main import main; main(); print('torch' in sys.modules)"
    )
    arguments = ["prepare", "-s", "en", "-t", "zh", "--train", corpus, "--out", tmp_path]
    assert run(sys.executable, "-c", program, *arguments).endswith("False\n")


@pytest.mark.parametrize("given", ["d/train", "d/TEST.", "link/valid", "alias"])
def test_an_earlier_run_is_not_replaced_while_it_is_an_input(cli, corpus, tmp_path, given):
    command = ["prepare", "-s", "en", "-t", "zh", "--out", tmp_path / "d", "--train"]
    cli(*command, corpus)
    (tmp_path / "link").symlink_to("d")
    for lang in ("en", "zh"):
        (tmp_path / f"alias.{lang}").symlink_to(f"d/test.{lang}")
    before = contents(tmp_path / "d")
    assert "is an input" in cli(*command, tmp_path / given, status=1)
    assert contents(tmp_path / "d") == before
