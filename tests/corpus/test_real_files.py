"""Corpora as people have them: in many formats and scripts, and with the damage of other tools."""

import json

import pytest
from helpers import ROOT, lines, write

from fairseq_ext.text.codec import TextCodec

CASES = ROOT / "tests/cases/corpus"
MONGOLIAN = [
    ("ᠮᠣᠷᠢ", "морь", "马"),
    ("ᠨᠣᠮ", "ном", "书"),
    ("ᠤᠰᠤ", "ус", "水"),
    ("ᠭᠡᠷ", "гэр", "家"),
]
UYGHUR = [
    ("مەن مەكتەپكە بارىمەن.", "Men mektepke barimen.", "Мән мәктәпкә баримән.", "我去学校。"),
    ("ئۇ كىتاب ئوقۇۋاتىدۇ.", "U kitab oquwatidu.", "У китаб оқуватиду.", "他在读书。"),
    ("سائەت قانچە بولدى؟", "Sa'et qanche boldi?", "Саәт қанчә болди?", "几点了？"),
    ("بۈگۈن ھاۋا ياخشى.", "Bügün hawa yaxshi.", "Бүгүн һава яхши.", "今天天气好。"),
]


@pytest.fixture
def prepare(cli, tmp_path):
    """Prepare rows or a file. Return the pairs that were kept, in any split, and the output."""

    def call(corpus, source, target, *options, status=0):
        if isinstance(corpus, list):
            corpus = write(tmp_path / "c.tsv", map("\t".join, corpus))
        command = ["prepare", "-s", source, "-t", target, "--out", tmp_path / "out"]
        printed = cli(*command, "--train", corpus, *options, status=status)
        if status:
            return set(), printed
        codec = TextCodec.load(tmp_path / "out")
        files = [
            [lines(codec.text_file(split, side)) for side in (codec.source, codec.target)]
            for split in ("train", "valid", "test")
        ]
        return {pair for sides in files for pair in zip(*sides, strict=True)}, printed

    return call


@pytest.mark.parametrize(
    "case", json.loads((CASES / "cases.json").read_text()), ids=lambda case: case["train"][0]
)
def test_each_way_of_saving_a_corpus_gives_the_clean_one_or_is_refused(prepare, case):
    name, *options = case["train"]
    refused = case["expect"] == "refused"
    pairs, printed = prepare(CASES / name, "th", "zh", *options, status=int(refused))
    if refused:
        assert {"lost-letters.csv": "lost its letters", "only-ids.csv": "or ids"}[name] in printed
    else:
        assert pairs == {tuple(line.split("\t")) for line in lines(CASES / "clean.tsv")}


def test_the_columns_and_a_few_pairs_are_shown(prepare):
    _, printed = prepare(CASES / "named-columns.csv", "zh", "th", "--columns", "5,4")
    assert "zh from column 5 (targetString) of" in printed
    assert "我喜欢猫。  →  ฉันชอบแมว" in printed


def test_dropped_pairs_are_listed_as_text_with_their_lines(prepare, tmp_path):
    rows = [("en", "zh"), *((f"Cat {n}", f"猫{n}") for n in range(9))]
    prepare([*rows, ("=1+a", "=2+b"), ("Dog", "????"), ("鱼", "Fish")], "en", "zh")
    assert lines(tmp_path / "out/dropped.tsv") == [
        "\ufefffile\tline\treason\tsource\ttarget",
        "c.tsv\t1\theader or title\ten\tzh",
        "c.tsv\t11\twrong script\t'=1+a\t'=2+b",
        "c.tsv\t12\tlost letters\tDog\t????",
        "c.tsv\t13\tswapped\t鱼\tFish",
    ]


def test_spaces_stay_in_text_that_was_not_cut_into_words(prepare):
    rows = [(f"ฉันชอบแมวตัวนี้ เขาชอบหนังสือ {n}", f"我喜欢这只猫 他喜欢书 {n}") for n in range(9)]
    assert prepare(rows, "th", "zh")[0] == set(rows)
    rows = [(f"Open {n} PDF files in Word", f"请在 Word 中打开 {n} 个 PDF 文件") for n in range(9)]
    assert prepare(rows, "en", "zh")[0] == set(rows)
    cut = [(f"ฉัน ชอบ แมว {n} ตัว", f"我 喜欢 {n} 只 Maine Coon 猫 。") for n in range(9)]
    whole = {(f"ฉันชอบแมว {n} ตัว", f"我喜欢{n}只Maine Coon猫。") for n in range(9)}
    assert prepare(cut, "th", "zh")[0] == whole


@pytest.mark.parametrize(("column", "tag"), [(0, "mn-Mong"), (1, "mn-Cyrl")])
def test_mongolian_takes_its_script_from_the_corpus(prepare, tmp_path, column, tag):
    rows = [(row[column], row[2]) for row in MONGOLIAN]
    assert prepare([*rows, (MONGOLIAN[0][1 - column], "一匹马")], "mn", "zh")[0] == set(rows)
    assert TextCodec.load(tmp_path / "out").direction == (tag, "zh")
    assert (tmp_path / "out/train.mn").exists()


def test_the_two_scripts_of_mongolian_can_be_the_two_sides(prepare, tmp_path):
    rows = [row[:2] for row in MONGOLIAN]
    assert prepare(rows, "mn-Cyrl", "mn-Mong")[0] == {row[::-1] for row in rows}
    assert (tmp_path / "out/train.mn_Cyrl-mn_Mong.mn_Mong.bin").exists()
    assert "name both" in prepare(rows, "mn", "mn-Mong", status=1)[1]


@pytest.mark.parametrize(("own", "tag"), [(0, "ug"), (1, "ug-Latn"), (2, "ug-Cyrl")])
@pytest.mark.parametrize("given", range(3))
def test_uyghur_is_converted_to_the_script_that_is_named(prepare, own, tag, given):
    rows = [(row[given], row[3]) for row in UYGHUR]
    named = "ug-Arab" if tag == "ug" else tag
    assert prepare(rows, named, "zh")[0] == {(row[own], row[3]) for row in UYGHUR}


def test_uyghur_joins_the_script_of_most_lines_but_english_and_russian_do_not(prepare, tmp_path):
    arabic = [(f"{UYGHUR[0][0]} {n}", f"{UYGHUR[0][3]}{n}") for n in range(9)]
    others = [(UYGHUR[1][1], UYGHUR[1][3]), (UYGHUR[3][2], UYGHUR[3][3])]
    foreign = [("Open the file", "打开文件"), ("Это новый дом", "这是新房子")]
    pairs, _ = prepare([*others, *foreign, *arabic], "ug", "zh")
    assert pairs == {*arabic, *((row[0], row[3]) for row in UYGHUR[1::2])}
    prepare([(row[1], row[3]) for row in UYGHUR], "ug", "zh")
    assert TextCodec.load(tmp_path / "out").direction == ("ug-Latn", "zh")
