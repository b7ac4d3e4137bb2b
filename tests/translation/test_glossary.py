import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from fairseq_ext.text.languages import get_language
from fairseq_ext.translation.glossary import Glossary, Match

EN, ZH = get_language("en"), get_language("zh")


@pytest.mark.parametrize(
    ("language", "terms", "text", "expected"),
    [
        ("en", "cat", "A cat, the cat's, cats, concat, cat_id, 猫cat猫", ["cat"] * 3),
        ("en", "can|t|3", "I can't pay 3.5 or 13", []),
        ("en", "New York|York City Hall|New", "New York City Hall", ["New", "York City Hall"]),
        ("en", "hard disk|hard disk dr", "hard disk drive", ["hard disk"]),
        ("en", "C++|.NET", "C++, ASP.NET", ["C++", ".NET"]),
        ("en", "disk|Save File", "DISK Disk save file", ["DISK", "Disk", "save file"]),
        ("en", "US|May", "May we go? US may help us. MAY", ["May", "US", "MAY"]),
        ("en", "hard disk", "İ  hard\xa0 di\xadsk, hard\tdisk", ["hard\xa0 di\xadsk"]),
        ("en", "café|user's guide", "😀 cafe\u0301 user’s guide", ["cafe\u0301", "user’s guide"]),
        ("en", "cafe", "cafe\u0301", []),
        ("th", "ตา|ตาราง", "เปิดตารางด้วยตา", ["ตาราง", "ตา"]),
        ("th", "วิทยาลัย|ตา", "ตารางของมหาวิทยาลัย", []),
        ("th", "น้ำ", "ดื่ม\u200bน\u0e4d\u0e49าหน่อย", ["น\u0e4d\u0e49า"]),
        ("th", "แมว", " เเมวกินปลา", ["เเมว"]),
        ("th", "พาสคีย์|Chrome", "ใช้พาสคีย์ในChromeได้", ["พาสคีย์", "Chrome"]),
        ("zh", "中国|研究生", "发展中国家研究生命的起源", []),
        ("zh", "中国|机器翻译|翻译", "中国的机器翻译很好", ["中国", "机器翻译"]),
        ("zh", "蓝犀", "请用蓝犀云保存", ["蓝犀"]),
        ("mn", "файл", "Файл, файлын", ["Файл"]),
        ("mn", "ᠮᠣᠩᠭᠣᠯ", "ᠮᠣᠩᠭᠣᠯ\u202fᠤᠨ ᠮᠣᠩᠭᠣᠯᠴᠤᠳ", ["ᠮᠣᠩᠭᠣᠯ"]),
        ("ug", "سلام", "\ufeb3\ufefc\ufee1، سلاملار", ["\ufeb3\ufefc\ufee1"]),
    ],
)
def test_terms_are_whole_words_and_the_longest_wins(language, terms, text, expected):
    glossary = Glossary([(term, "x") for term in terms.split("|")], get_language(language))
    assert [text[match.start : match.end] for match in glossary.find(text)] == expected


def test_the_entry_in_the_same_case_wins_and_then_the_latest():
    glossary = Glossary([("apple", "旧"), ("Apple", "苹果公司"), ("apple", "苹果")], EN)
    assert [match.target for match in glossary.find("Apple apple")] == ["苹果公司", "苹果"]


def test_files_of_one_or_two_rows_load(tmp_path):
    one = write(tmp_path / "one.tsv", ["disk\t磁盘"])
    two = write(tmp_path / "two.csv", ["disk,硬盘", "file,文件"])
    assert Glossary.load([two, one], EN, ZH).find("a disk file") == [
        Match(2, 6, "磁盘"),
        Match(7, 11, "文件"),
    ]
    brand = write(tmp_path / "brand.tsv", ["Acme\tAcme"])
    assert Glossary.load([brand], ZH, EN).find("用Acme") == [Match(1, 5, "Acme")]
    assert Glossary([], EN).find("disk") == []


@given(st.text("aA İ\u0301\u200b\t\0\ud800\ufefcเกน\u0e4d\u0e49าำ中\u202f\u180e", max_size=12))
def test_matches_are_in_order_and_inside_any_text(text):
    for code in ("en", "th", "zh", "ug"):
        terms = [(term, "x") for term in ["a", "a a", "á", "น้ำ", "แก", "中", "ل", "ا"]]
        matches = Glossary(terms, get_language(code)).find(text)
        places = [0, *(place for match in matches for place in match[:2]), len(text)]
        assert places == sorted(places)
