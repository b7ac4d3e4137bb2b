import json

import numpy as np
import pytest
import toys
from helpers import lines, write
from scipy import stats

from fairseq_ext import InputError
from fairseq_ext.quality.edits import error_tags
from fairseq_ext.quality.examples import read_examples, stored
from fairseq_ext.quality.features import FeatureModel, cross_fit
from fairseq_ext.quality.words import WordSplitter

SPLITTERS = WordSplitter("en"), WordSplitter("de")


@pytest.mark.parametrize(
    ("lang", "line", "words"),
    [
        ("en", "Click (the) drop-down, now.", "Click ( the ) drop-down , now ."),
        ("en", "Tom 's file , e.g. a.txt .", "Tom 's file , e.g. a.txt ."),
        ("de", 'Er sagte "ja" (zweimal) .', 'Er sagte " ja " ( zweimal ) .'),
        ("zh", "我喜欢喝茶。", "我 喜欢 喝茶 。"),
        ("fr", "Oui, Paul, tu viens ?", "Oui , Paul , tu viens ?"),
        ("zh", "我 喜欢 喝 茶 。", "我 喜欢 喝茶 。"),
        ("ug", "بۇ نېمە؟", "بۇ نېمە ؟"),
        ("en", " ", ""),
    ],
)
def test_raw_text_is_cut_and_tokenised_text_is_kept(lang, line, words):
    assert WordSplitter(lang)(line) == words.split()


def test_hter_counts_edits_and_shifts(cli, tmp_path):
    cases = [
        ("a b c d", "a b c d", 0),
        ("A b x d", "a b c d", 0.25),
        ("c d a b", "a b c d", 0.25),  # one shift
        ("a b", "a b c d", 0.5),
        ("", "a b", 1),
        ("w x y z", "a", 1),
        ("", "", 0),
    ]
    mt, pe, expected = zip(*cases, strict=True)
    files = "--mt", write(tmp_path / "mt", mt), "--pe", write(tmp_path / "pe", pe)
    assert tuple(map(float, cli("qe", "hter", "--lang", "en", *files).split())) == expected


@pytest.mark.parametrize(
    ("mt", "pe", "expected"),
    [
        (['Er sagte "ja" (zweimal) .'], ['Er sagte "ja" (zweimal).'], [0]),
        # A stray space in raw text, on either side.
        (
            ["Dr. Li kam .", "Ja, er kam.", "Dr. Li ging."],
            ["Dr. Li kam.", "Ja, er kam.", "Dr. Li ging ."],
            [0, 0, 0],
        ),
        # One file is tokenised, and the other is not.
        (["Tee bzw. Kaffee , bitte ."], ["Tee bzw. Kaffee, bitte."], [0]),
        # In tokenised files, `bzw.` is one word even on a line with no other punctuation.
        (["Ja , gut .", "Tee oder Saft"], ["Ja , gut .", "Tee bzw. Saft"], [0, 1 / 3]),
        (["Ja , gut .", "Ja .", '"ja" (so) .'], ["Ja , gut .", "Ja .", '"ja" (so).'], [0, 0, 0]),
    ],
)
def test_hter_cuts_all_lines_of_both_files_alike(cli, tmp_path, mt, pe, expected):
    files = "--mt", write(tmp_path / "x.mt", mt), "--pe", write(tmp_path / "x.pe", pe)
    printed = map(float, cli("qe", "hter", "--lang", "de", *files).split())
    assert list(printed) == pytest.approx(expected, abs=1e-6)
    labelled = examples(tmp_path, src=["yes"] * len(mt), mt=mt, pe=pe)
    assert [example.label for example in labelled] == pytest.approx(expected)


def test_tags_tell_moved_words_from_wrong_ones():
    tags = error_tags("a b x d c".split(), "c a b y d".split())
    assert [[int(tag) for tag in word] for word in tags] == [
        [0, 0, 1],
        [0, 0, 0],
        [1, 1, 1],
        [0, 0, 1],
        [1, 0, 1],
    ]


def test_features_of_a_worked_example():
    counts = {"a": 3, "b": 4, "c": 5, "d": 6, "e": 20, "rare": 2}
    corpus = [([word], [word * 2]) for word, count in counts.items() for _ in range(count)]
    model = FeatureModel.estimate(corpus)
    (row,) = model([["A", "e", "e", "rare", "new", "…"]], [["Aa", "aa", "«", "ee", "!"]]).tolist()
    assert row[:3] == [6, 5, 11 / 6]
    assert row[5:8] == pytest.approx([5 / 4, 4 / 6, (1 / 3 + 2 / 20 + 1 / 2) / 6])
    assert row[8:] == pytest.approx([1 / 6, 2 / 6, 0, 0, 0, 0, 3 / 5, 1, 2])
    seen, unseen = model([["e"], ["new"]], [["ee"], ["new"]])[:, 3:5]
    assert (seen > unseen).all()


def test_a_sentence_is_never_scored_by_a_model_that_saw_it():
    edited = [([f"s{n // 2}"], [f"t{n}"]) for n in range(20)]  # each source twice
    features = cross_fit(edited, [target for _, target in edited], others=edited)
    assert not features[:, 14].any()  # no source word was known
    unknown = cross_fit(edited, [["never-seen"]] * 20, others=edited)
    assert features[:, 4].tolist() == unknown[:, 4].tolist()


def test_held_out_text_reaches_neither_examples_nor_corpus(cli, tmp_path):
    train = toys.edited_translations(tmp_path / "train", 60)
    for suffix in ("src", "mt", "hter"):
        write(tmp_path / f"test.{suffix}", lines(train.with_suffix(f".{suffix}"))[:5])
    held_out = lines(tmp_path / "test.src")
    more = write(
        tmp_path / "more.tsv", [f"{held_out[0]}\ta leak", "猫。\tThe cat.", "狗。\tA dog."]
    )
    splits = "--train", train, "--valid", tmp_path / "test", "--test", tmp_path / "test"
    cli(
        "qe",
        "prepare",
        "-s",
        "zh",
        "-t",
        "en",
        *splits,
        "--parallel",
        more,
        "--out",
        tmp_path / "d",
    )
    assert len(stored(tmp_path / "d", "train")) == 55
    corpus = set(lines(tmp_path / "d/train.zh"))
    assert "猫。" in corpus and corpus.isdisjoint(held_out)

    files = (
        "--src",
        write(tmp_path / "s", ["猫。", ""]),
        "--mt",
        write(tmp_path / "t", ["A b!", ""]),
    )
    output = cli("qe", "features", "-s", "zh", "-t", "en", *files, "--parallel", more)
    rows = np.loadtxt(output.splitlines())
    assert rows[:, [0, 1, 14, 15, 16]].tolist() == [[2, 3, 1, 1, 1], [0] * 5]


def test_preparing_again_refuses_to_replace_its_own_parallel_text(cli, tmp_path):
    labelled, out = toys.edited_translations(tmp_path / "toy", 60), tmp_path / "d"
    command = "qe", "prepare", "-s", "zh", "-t", "en", "--train", labelled, "--out", out
    cli(*command)
    assert "would replace it" in cli(*command, "--parallel", out / "train", status=1)


def test_the_folds_count_each_training_pair_once(cli, tmp_path):
    """An n-gram has a quartile only if seen three times, and a fold sees these words twice."""
    for split, numbers in ("train", range(30)), ("test", range(0, 30, 3)):
        write(tmp_path / f"{split}.src", [f"word{n // 3} {split}{n}" for n in numbers])
        write(tmp_path / f"{split}.mt", [f"Wort{n // 3} {split}s{n}" for n in numbers])
        write(tmp_path / f"{split}.hter", [0.5] * len(numbers))
    splits = (
        "--train",
        tmp_path / "train",
        "--valid",
        tmp_path / "test",
        "--test",
        tmp_path / "test",
    )
    cli("qe", "prepare", "-s", "en", "-t", "de", *splits, "--out", tmp_path / "d")
    train, test = (np.load(tmp_path / f"d/{split}.features.npy") for split in ("train", "test"))
    assert train[:, 8:10].sum(1).tolist() == [0] * 30
    assert test[:, 8:10].sum(1).tolist() == [0.5] * 10


def test_evaluate_agrees_with_scipy(cli, tmp_path):
    rng = np.random.default_rng(1)
    labels = rng.random(400).round(1)
    predicted = labels + rng.normal(0, 0.3, 400)
    files = write(tmp_path / "p", predicted), "--labels", write(tmp_path / "l", labels)
    (found,) = json.loads(cli("qe", "evaluate", *files, "--json")).values()
    expected = stats.pearsonr(predicted, labels)
    assert [found[name]["score"] for name in found] == pytest.approx(
        [
            expected.statistic,
            stats.spearmanr(predicted, labels).statistic,
            np.linalg.norm(predicted - labels, 1) / 400,
            np.linalg.norm(predicted - labels) / 20,
        ]
    )
    interval = found["Pearson"]["low"], found["Pearson"]["high"]
    assert interval == pytest.approx(tuple(expected.confidence_interval()), abs=0.015)


def examples(folder, **files):
    files = {"src": ["the cat", "", "a dog"], "mt": ["die Katze", "", ""]} | files
    for suffix, rows in files.items():
        write(folder / f"x.{suffix}", rows)
    return read_examples(folder / "x", *SPLITTERS, "utf-8")


def test_labels_as_people_save_them(tmp_path):
    found = examples(tmp_path, HTER=["\ufeff0,25\r", "", " 1.0 ", ""])
    assert [(example.source, example.label) for example in found] == [
        (["the", "cat"], 0.25),
        (["a", "dog"], 1),
    ]


def test_post_edits_alone_give_labels(tmp_path):
    found = examples(tmp_path, pe=["die Maus", "", "ein Hund"])
    assert [example.label for example in found] == [0.5, 1]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"hter": ["0.1", "", "high"]}, r"x.hter:3: expected one number, not 'high'"),
        ({"hter": ["0.1", "", "nan"]}, r"x.hter:3: expected one number"),
        ({"hter": ["0.1", "", ""]}, r"x.hter:3: expected one number"),
        ({"hter": ["0", "", "25"]}, r"x.hter:3: HTER lies between 0 and 1"),
        ({"hter": ["-0.5", "", "0"]}, r"x.hter:1: HTER lies between 0 and 1"),
        ({"hter": ["0.1", ""]}, r"x.mt has 3, .*x.hter has 2"),
        ({"pe": ["a " * 501, "", "b"]}, r"x.pe:1: 501 words"),
        ({"pe": ["", "", "ein Hund"]}, r"x.pe:1: blank"),
        ({}, r"x.hter or .*x.pe"),
    ],
)
def test_bad_examples_name_file_and_line(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        examples(tmp_path, **files)
