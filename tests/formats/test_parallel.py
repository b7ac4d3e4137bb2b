import csv
import gzip
import io
import json

import pytest
from helpers import write

from fairseq_ext import InputError
from fairseq_ext.formats.parallel import read_corpus
from fairseq_ext.text.languages import get_language

PAIRS = [
    ("Hello, Tom.", "你好，汤姆。"),
    ('"Go," he said.', "他说：“走。”"),
    ("Wait; it is cold.", "等等；天冷。"),
    ('"Run!"', "“跑！”"),
    ("I have 2 cats.", "我有2只猫。"),
]


def read(path, source="en", target="zh", **options):
    corpus = read_corpus(path, get_language(source), get_language(target), **options)
    return [pair for pair in zip(corpus.sources, corpus.targets, strict=True) if any(pair)]


def joined(rows, separator="\t", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def spreadsheet(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def json_lines(make):
    return "".join(json.dumps(make(en, zh)) + "\n" for en, zh in PAIRS)


FORMS = {
    "plain.tsv": joined(PAIRS),
    "cmn.txt": joined((*pair, f"CC-BY 2.0 Attribution: #{n}") for n, pair in enumerate(PAIRS)),
    "numbered.tsv": joined(("7", en, f"1{len(en)}", zh) for en, zh in PAIRS),
    "credit first.tsv": joined((f"CC-BY 2.0 #{len(en)}", zh, en) for en, zh in PAIRS),
    "chinese first.tsv": joined(pair[::-1] for pair in PAIRS),
    "windows.tsv": "\ufeff" + joined(PAIRS, end="\r\n"),
    "mac.tsv": joined(PAIRS, end="\r"),
    "no last newline.tsv": joined(PAIRS)[:-1],
    "empty rows.tsv": "\n\t\n" + joined(PAIRS, end="\n\n"),
    "title and header.tsv": "My corpus\n\nEnglish\tChinese\n" + joined(PAIRS),
    "title.tsv": "My corpus\t\n" + joined(PAIRS),
    "from a spreadsheet.tsv": spreadsheet(PAIRS, delimiter="\t"),
    "plain.csv": spreadsheet(PAIRS),
    "ALL QUOTED.CSV": spreadsheet(PAIRS, quoting=csv.QUOTE_ALL),
    "semicolons.csv": spreadsheet(PAIRS, delimiter=";"),
    "excel hint.csv": "sep=;\n" + spreadsheet(PAIRS, delimiter=";"),
    "excel bars.csv": "sep=|\n" + spreadsheet(PAIRS, delimiter="|", quoting=csv.QUOTE_ALL),
    "header.csv": spreadsheet([("id", "ZH-CN", "en"), *(("1", zh, en) for en, zh in PAIRS)]),
    "ids.csv": spreadsheet(
        [("en_id", "en", "zh_id", "zh"), *(("1", en, "2", zh) for en, zh in PAIRS)]
    ),
    "origin.csv": spreadsheet([("source", "text", "translation"), *(("news", *p) for p in PAIRS)]),
    "tagged.tsv": joined(("eng", en, "cmn", zh) for en, zh in PAIRS),
    "joined.csv": spreadsheet([("src_en", "tgt_zh"), *PAIRS[:2], ("src_en", "tgt_zh"), *PAIRS[2:]]),
    "long title.csv": "My corpus, version 2\n" + spreadsheet([("input", "output"), *PAIRS]),
    "some credits.tsv": joined([(*PAIRS[0], "CC-BY 2.0 #1"), *PAIRS[1:]]),
    "one bar.txt": joined(PAIRS, "|"),
    "roles.csv": spreadsheet([("Source text", "Target text"), *PAIRS]),
    "bars.txt": joined(PAIRS, "|||"),
    "plain.jsonl": json_lines(lambda en, zh: {"zh": zh, "id": 1, "en": en}),
    "roles.jsonl": json_lines(lambda en, zh: {"src": en, "tgt": zh}),
    "nested.txt": json_lines(lambda en, zh: {"translation": {"en": en, "zh": zh}}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_one_file_gives_the_same_pairs(tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name].encode())
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(FORMS[name].encode()))
    assert read(tmp_path / name) == read(tmp_path / f"{name}.gz") == PAIRS


def test_an_emoji_that_was_cut_in_half_is_dropped_from_json(tmp_path):
    (tmp_path / "c.jsonl").write_text('{"en": "Hi \\ud83d\\ude00", "zh": "你好\\ud83d"}', "utf-8")
    assert read(tmp_path / "c.jsonl") == [("Hi 😀", "你好")]


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16-le"])
def test_other_encodings_are_read_when_named_and_refused_when_not(tmp_path, encoding):
    path = tmp_path / "c.tsv"
    path.write_bytes(joined(PAIRS).encode(encoding))
    assert read(path, encoding=encoding) == PAIRS
    with pytest.raises(InputError, match=r"c\.tsv:1: .*--encoding"):
        read(path)


@pytest.mark.parametrize(
    ("saved", "cells"),
    [
        (['"Yes, sir."', "No."], ["Yes, sir.", "No."]),
        (['"Yes, sir."', "No, sir."], ['"Yes, sir."', "No, sir."]),
        (['"Yes."', "No."], ['"Yes."', "No."]),
    ],
)
def test_quotes_in_tsv_are_text_unless_a_spreadsheet_needed_them(tmp_path, saved, cells):
    path = write(tmp_path / "c.tsv", [f"{cell}\t好" for cell in saved])
    assert [english for english, _ in read(path)] == cells


def test_a_pair_of_language_names_below_other_pairs_is_a_pair(tmp_path):
    rows = [*PAIRS[:2], ("English", "中文"), *PAIRS[2:]]
    assert read(write(tmp_path / "c.tsv", map("\t".join, rows))) == rows


def test_a_quoted_cell_may_span_lines(tmp_path):
    rows = [("two\nlines", "两行"), *PAIRS]
    assert read(write(tmp_path / "c.csv", [spreadsheet(rows)])) == rows


@pytest.mark.parametrize("suffixes", [("en", "zh"), ("EN", "zh-CN"), ("eng.txt", "zho.txt")])
def test_a_prefix_finds_both_sides(tmp_path, suffixes):
    for suffix, side in zip(suffixes, zip(*PAIRS, strict=True), strict=True):
        write(tmp_path / f"c.v1.{suffix}", side)
    assert read(tmp_path / "c.v1") == PAIRS


def test_a_side_that_two_files_could_be_is_refused(tmp_path):
    for name in ("c.en", "c.zho", "c.zh.txt"):
        write(tmp_path / name, ["一"])
    with pytest.raises(InputError, match=r"c\.zh\.txt and .*c\.zho could both"):
        read(tmp_path / "c")


def test_a_long_table_may_have_a_blank_line_before_each_row(tmp_path):
    path = write(tmp_path / "c.tsv", (f"\n{en}\t{zh}" for en, zh in PAIRS * 100))
    assert read(path) == PAIRS * 100


def test_stray_line_separators_do_not_shift_the_pairs(tmp_path):
    write(tmp_path / "c.en", ["one\rcat", "two", "three", "", ""])
    write(tmp_path / "c.zh", ["一", "二\u2028个", "三\r个"])
    assert read(tmp_path / "c") == [("one\rcat", "一"), ("two", "二\u2028个"), ("three", "三\r个")]


def test_unequal_line_counts_name_both_files(tmp_path):
    write(tmp_path / "c.en", ["one", "two"])
    write(tmp_path / "c.zh", ["一"])
    with pytest.raises(InputError, match=r"c\.en has 2, .*c\.zh has 1"):
        read(tmp_path / "c")


@pytest.mark.parametrize(("lang", "text"), [("zh", "猫在这里"), ("de", "die Katze ist hier")])
def test_swapped_sides_name_both_files(tmp_path, lang, text):
    write(tmp_path / "c.en", [text])
    write(tmp_path / f"c.{lang}", ["the cat is here"])
    with pytest.raises(InputError, match=rf"swapped: .*c\.en .*c\.{lang}"):
        read(tmp_path / "c", target=lang)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.csv", "a,一\nb,二\nc, d,三\n".encode(), "c.csv:3: 3 columns"),
        ("c.csv", 'a,一\n"b,二\nc,三\n'.encode(), "c.csv:2: unbalanced"),
        ("c.tsv", "a\t一\nb\t".encode() + b"\xff\n", "c.tsv:2: not utf-8"),
        ("c.tsv", "a\t一\nb\0\t二\n".encode(), "c.tsv:2: holds a NUL"),
        ("c.tsv", b"a\tb\n" + b"x" * 1_200_000, "c.tsv:2: line is over"),
        ("c.csv", b"a," * 400_000, "c.csv:1: over 1,000 columns"),
        ("c.jsonl", '{"en": "a", "zh": "一"}\n{"en": \n'.encode(), "c.jsonl:2: expected one JSON"),
        ("c.jsonl", b'{"a": "x", "b": "y"}\n', "c.jsonl:1: expected an object with the keys"),
        ("c.txt", b"one sentence\nand another\n", "give their prefix"),
        ("c.en", b"yes, sir\nno, sir\n", "give their prefix"),
        ("c.tsv", joined(("news", f"第{n}") for n in range(30)).encode(), "a few labels"),
        ("c.tsv.gz", gzip.compress(b"a\tb\n" * 99)[:-9], "not a whole gzip file"),
        ("c.tsv", b"\n\n", "holds no text"),
        ("c.tsv", "a\t一\t壹\nb\t二\t贰\n".encode(), "which two columns"),
        ("c.tsv", b"one\tun\ntwo\tdeux\n", "not in Han script"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_place(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)
