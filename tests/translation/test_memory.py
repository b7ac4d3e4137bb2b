import csv
import os
import random
import string

import pytest
from helpers import lines, write
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_ext.errors import InputError
from fairseq_ext.formats.parallel import read_corpus
from fairseq_ext.text.languages import get_language
from fairseq_ext.translation.memory import Corrections, Memory

EN, ZH, TH = map(get_language, ["en", "zh", "th"])


def memory_of(*pairs, languages="en zh"):
    sources, targets = map(list, zip(*pairs, strict=True))
    return Memory(sources, targets, *map(get_language, languages.split()))


@pytest.mark.parametrize(
    ("stored", "translation", "line", "expected"),
    [
        ("Save", "保 存, OK", "Save", "保 存, OK"),
        ("Save", "保存", "\t Save ", "\t 保存 "),
        ("Save  the café", "保存", "Save\xa0the cafe\u0301\u200b", "保存"),
        ("Save", "保\n存", "Save", "保存"),
        ("Save", "保存", "save", None),
        ("Save all", "全部保存", "Save\tall", None),
        ("Save", "保存", "Save?", None),
        ("Save", "保存", "Svae", None),
        ("Page 3 of 10", "共10页，第3页", "Page 10 of 1,200", "共1,200页，第10页"),
        ("Set to 5", "设为5", "Set to -2.5", "设为-2.5"),
        ("{user} has %d", "{user}有%d个", "{owner} has %s", "{owner}有%s个"),
        ("Page 3 of {n}", "共{n}页，第3页", "Page 4 of {n}", "共{n}页，第4页"),
        ("Copy 3 files", "复制三个文件", "Copy 4 files", None),
        ("Due May 5", "5月5日到期", "Due May 6", None),
        ("Run 5 miles", "跑5英里（8公里）", "Run 6 miles", None),
        ("Page 2 of 2", "共2页，第2页", "Page 1 of 2", None),
        ("Page 2 of 2", "共2页，第2页", "Page 3 of 3", "共3页，第3页"),
        ("{a} of {b}", "{b}的{a}", "%s of %s", None),
        ("{a} of {b}", "{b}的{a}", "%1$s of %2$s", "%2$s的%1$s"),
        ("Open 3", "打开3", "Open %s", None),
    ],
)
def test_a_line_is_matched_only_when_that_is_safe(stored, translation, line, expected):
    assert memory_of((stored, translation)).find(line) == expected


@pytest.mark.parametrize(
    ("languages", "translation", "number", "expected"),
    [
        ("zh en", "2 files", "5", "5 files"),
        ("zh en", "2 files", "1", None),
        ("zh en", "2nd file", "3", None),
        ("zh ru", "2 файла", "5", None),
        ("zh mn", "2 файл", "1", "1 файл"),
        ("zh mn", "2-ны файл", "1", None),
        ("zh ug", "2-ھۆججەت", "1", "1-ھۆججەت"),
    ],
)
def test_a_number_stays_if_words_may_agree_with_it(languages, translation, number, expected):
    memory = memory_of(("2个文件", translation), languages=languages)
    assert memory.find(f"{number}个文件") == expected


def test_spellings_that_look_the_same_match():
    assert memory_of(("น\u0e4d\u0e49าดื่ม", "饮用水"), languages="th zh").find("น้ำดื่ม") == "饮用水"
    assert memory_of(("\ufeb3\ufefc\ufee1", "你好"), languages="ug zh").find("سلام") == "你好"


def test_the_latest_entry_wins_but_an_exact_one_beats_an_adapted_one():
    pages = [(f"Page {n}", f"页{n}") for n in range(2, 100)]
    memory = memory_of(("Go on", "旧"), ("Page 1", "首页"), *pages, ("Go  on", "新"))
    assert [*map(memory.find, ["Go on", "Page 1", "Page 500"])] == ["新", "首页", "页500"]
    memory.add("Page 7", "第7页")
    assert [*map(memory.find, ["Page 7", "Page 8", "Page 500"])] == ["第7页", "页8", "第500页"]


def test_near_matches_come_best_first_with_their_similarity():
    memory = memory_of(
        ("Open files", "旧"), ("Open tiles", "瓷砖"), ("Close all", "关"), ("Open files", "新")
    )
    assert memory.find("Open file") is None
    assert memory.near(["Open file", "", "Unrelated"]) == [
        [
            {"source": "Open files", "target": "新", "similarity": 0.9},
            {"source": "Open tiles", "target": "瓷砖", "similarity": 0.8},
        ],
        [],
        [],
    ]


def test_a_large_memory_finds_edited_lines_and_later_additions():
    draw = random.Random(1)
    words = ["".join(draw.choices(string.ascii_lowercase, k=5)) for _ in range(300)]
    sources = [" ".join(draw.choices(words, k=8)) for _ in range(5000)]
    memory = Memory(sources[:], ["译"] * len(sources), EN, ZH)
    found = memory.near([f"{line[:20]}###{line[23:]}" for line in sources[::10]] + ["\0", "\ud800"])
    assert [matches[0]["source"] for matches in found[:-2]] == sources[::10]
    memory.add("A line that came later", "后来")
    assert memory.near(["A line that came late"])[0][0]["target"] == "后来"


def test_files_of_one_or_two_rows_load_and_the_last_file_wins(tmp_path):
    one = write(tmp_path / "one.tsv", ["Save\t保存"])
    two = write(tmp_path / "two.csv", ["Save,存储", "Open,打开"])
    assert Memory.load([one, two], EN, ZH).find("Save") == "存储"
    assert Memory.load([two, one], EN, ZH).find("Save") == "保存"
    assert Memory.load([one], ZH, EN).find("保存") == "Save"


def test_a_row_without_a_translation_is_no_entry(tmp_path):
    path = write(tmp_path / "m.tsv", ["Save\t保存", "Open\t打开", "Save\t", "Quit\t "])
    assert [*map(Memory.load([path], EN, ZH).find, ["Save", "Quit"])] == ["保存", None]


@pytest.mark.parametrize("start", ["", "th\tzh", "th\tzh\r\n", "\ufeffth\tzh\r\n"])
def test_a_memory_with_no_rows_takes_corrections(tmp_path, start):
    (path := tmp_path / "m.tsv").write_bytes(start.encode())
    corrections = Corrections(path, TH, ZH, "utf-8")
    assert (corrections.path, len(Memory.load([path], TH, ZH))) == (path, 0)
    corrections.add("OK", "OK!")
    assert Memory.load([path], TH, ZH).find("OK") == "OK!"


def test_a_missing_memory_is_created_and_loads_whatever_is_corrected(tmp_path):
    corrections = Corrections(path := tmp_path / "new.tsv", TH, ZH, "gb18030")
    assert len(Memory.load([path], TH, ZH, "gb18030")) == 0
    corrections.add("OK", "OK!")
    assert Memory.load([path], TH, ZH, "gb18030").find("OK") == "OK!"


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ("Save\t保存\n", "Open\t打开\n"),
        ("Save\t保存", "\nOpen\t打开\n"),
        ("\ufeffEnglish\tChinese\r\nSave\t保存\r\n", "Open\t打开\r\n"),
    ],
)
def test_a_plain_tsv_takes_corrections_at_its_end(tmp_path, before, added):
    (path := tmp_path / "m.tsv").write_bytes(before.encode())
    Corrections(path, EN, ZH, "utf-8").add("Open", "打开")
    assert path.read_bytes().decode() == before + added


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("m.csv", "Save,保存\n", "utf-8"),
        ("m.tsv", "保存\tSave\n", "utf-8"),
        ("m.tsv", "en\tzh\tnote\nSave\t保存\tverb\n", "utf-8"),
        ("m.tsv", '"Say ""hi"""\t打招呼\nSave\t保存\n', "utf-8"),
        ("m.tsv", "Quit\t退出\rSave\t保存\r", "utf-8"),
        ("m.tsv", "Save\t保存\n", "gb18030"),
        (
            "m.tmx",
            '<tmx version="1.4"><header/><body><tu><tuv xml:lang="en"><seg>Save</seg></tuv>'
            '<tuv xml:lang="zh-CN"><seg>保存</seg></tuv></tu></body></tmx>',
            "utf-8",
        ),
        ("m.jsonl", '{"en": "Save", "zh": "保存"}\n', "utf-8"),
    ],
)
def test_any_other_memory_is_left_alone_and_loads_with_its_corrections(
    tmp_path, name, content, encoding
):
    (path := tmp_path / name).write_bytes(content.encode(encoding))
    corrections = Corrections(path, EN, ZH, encoding)
    assert Memory.load([path], EN, ZH, encoding).find("Save") == "保存"
    corrections.add("Save", "存储")
    assert path.read_bytes() == content.encode(encoding)
    assert corrections.path.name == f"m_{path.suffix[1:]}.corrections.en-zh.tsv"
    assert Memory.load([path], EN, ZH, encoding).find("Save") == "存储"


def test_a_memory_saved_again_in_another_layout_is_no_longer_appended_to(tmp_path):
    corrections = Corrections(path := write(tmp_path / "m.tsv", ["Save\t保存"]), EN, ZH, "utf-8")
    write(path, rows := ["保存\tSave", "退出\tQuit"])
    corrections.add("Open", "打开")
    assert lines(path) == rows
    assert Memory.load([path], EN, ZH).find("Open") == "打开"


cells = st.text('=+-@",;| a中\\', min_size=1, max_size=6).map(str.strip).filter(bool)


@settings(max_examples=25)
@given(st.dictionaries(cells, cells, min_size=1, max_size=4))
def test_corrections_come_back_exactly_and_hold_no_formula(tmp_path_factory, pairs):
    path = tmp_path_factory.mktemp("memory") / "m.tsv"
    corrections = Corrections(path, EN, ZH, "utf-8")
    for source, target in pairs.items():
        corrections.add(f"{source} {len(source)}", target)
    memory = Memory.load([path], EN, ZH)
    assert {source: memory.find(f"{source} {len(source)}") for source in pairs} == pairs
    for separator in "\t,;":
        for row in csv.reader(lines(path), delimiter=separator):
            assert not any(cell.startswith(tuple("=+-@")) for cell in row)


def test_corrections_are_a_corpus_that_trains_as_typed(tmp_path):
    corrections = Corrections(tmp_path / "m.tsv", EN, ZH, "utf-8")
    corrections.add('"Go, now"', "=走吧")
    corpus = read_corpus(corrections.path, EN, ZH)
    assert [*map(EN.normalize, corpus.sources + corpus.targets)] == ['"Go, now"', "=走吧"]


def test_a_failed_write_leaves_no_part_of_its_row(tmp_path, monkeypatch):
    corrections = Corrections(path := write(tmp_path / "m.tsv", ["Save\t保存"]), EN, ZH, "utf-8")

    def fail(descriptor):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="no space"):
        corrections.add("Open", "打开")
    assert lines(path) == ["Save\t保存"]


def test_a_memory_for_another_language_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"m\.tsv"):
        Memory.load([write(tmp_path / "m.tsv", ["บันทึก\tSave", "เปิด\tOpen"])], TH, ZH)
