"""The sample text is model-written."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_ext.alignment.paragraphs import find_paragraphs
from fairseq_ext.alignment.units import cut_paragraphs, join_units
from fairseq_ext.text.languages import get_language

ENGLISH = [
    "The library opens at nine in the morning and closes at six in the evening. Readers may "
    "borrow five books at a time, and must bring them back within three weeks.",
    "Children under twelve must come with an adult. Food and drink are not allowed in any of the "
    "reading rooms, but there is a small garden behind the building.",
]
CHINESE = [
    "图书馆每天上午九点开门，下午六点关门。读者每次可以借五本书，必须在三个星期之内归还，过期需要交罚款。",
    "十二岁以下的儿童必须由成人陪同。所有阅览室内都不允许饮食，不过大楼后面有一个小花园可以休息。",
]
THAI = [
    "ห้องสมุดเปิดเวลาเก้าโมงเช้าและปิดเวลาหกโมงเย็นทุกวัน ผู้อ่านยืมหนังสือได้ครั้งละห้าเล่มและต้องคืนภายในสามสัปดาห์",
    "เด็กอายุต่ำกว่าสิบสองปีต้องมากับผู้ใหญ่ทุกครั้ง ห้ามนำอาหารและเครื่องดื่มเข้าห้องอ่านหนังสือทุกห้องในอาคาร",
]


def read(lines, code):
    language = get_language(code)
    return [join_units(cut_paragraphs([x], language)) for x in find_paragraphs(lines, language)]


@pytest.mark.parametrize("between", [[], [""]])
@pytest.mark.parametrize(("code", "texts", "width"), [("en", ENGLISH, 50), ("zh", CHINESE, 20)])
def test_wrapped_paragraphs_are_made_whole(code, texts, width, between):
    lines = [line for text in texts for line in [*textwrap.wrap(text, width), *between]]
    assert read(["Rules", *lines], code) == ["Rules", *texts]


def test_thai_wrapped_between_any_words_gains_no_spaces():
    lines = [x for text in THAI for x in [text[:39], text[39:78], text[78:], ""]]
    assert read(lines, "th") == THAI


def test_a_word_hyphenated_at_a_line_end_is_joined_if_the_text_has_it_whole():
    lines = ["The library lends books to the li-", "brary of every village and well-", "run town."]
    assert read(lines, "en") == [
        "The library lends books to the library of every village and well-run town."
    ]


def test_lines_that_are_sentences_stay_apart():
    lines = [*" ".join(THAI).split(), "สวัสดีครับ", "ขอบคุณมาก", *THAI]
    assert read(lines, "th") == lines


@pytest.mark.parametrize(
    "units",
    [
        ["ฝนตกหนักทั้งคืน", "ถนนหลายสายถูกปิด"],
        ["มีเด็ก ๆ 5 คน", "ครูมากับ Anna (น้องสาว)"],
        ["เขาทำงานที่ Google", "งานสนุกมาก"],
    ],
)
def test_thai_is_cut_only_at_spaces_that_could_end_a_sentence(units):
    assert [unit.text for unit in cut_paragraphs([" ".join(units)], get_language("th"))] == units


@given(st.sampled_from(["th", "zh", "en", "mn"]), st.text('กาๆที่好。！ .aB1"(', min_size=1))
def test_units_join_into_their_paragraph(code, text):
    language = get_language(code)
    if paragraph := language.normalize(text):
        assert join_units(cut_paragraphs([paragraph], language)) == paragraph


def test_a_quotation_is_cut_into_its_sentences_but_a_title_is_not():
    units = ["他说：“我看过《你好！春天》。", "你呢？”", "我摇摇头。"]
    assert [unit.text for unit in cut_paragraphs(["".join(units)], get_language("zh"))] == units
