"""Plain text and subtitles, and what all formats share."""

import codecs
import re
import textwrap

import pytest
from fake_engines import convert, lines_of
from hypothesis import given
from hypothesis import strategies as st

from fairseq_ext.errors import InputError
from fairseq_ext.formats.documents import reading
from fairseq_ext.text.languages import get_language

PARAGRAPH = (
    "The committee met on a rainy morning and talked for hours about the new bridge. Nobody "
    "could say who would pay for it, so they agreed to meet again in the spring."
)
SRT = """1
00:00:01,000 --> 00:00:02,500 X1:40 X2:600
{\\an8}<i>We walked along the river</i>
<i>until it was dark.</i>

2
00:00:03,000 --> 00:00:04,000
- Who is it
- Tom & <font color="red">me</font>!

3
00:00:05,000 --> 00:00:06,000
♪ ♪
"""
VTT = """WEBVTT - a title
Language: en

STYLE
::cue { color: red }

NOTE left as it is

intro
00:01.000 --> 00:02.000 align:left line:10%
<v Tom>You &amp; <c.red>me</c>
<v Mary>Yes, <00:01.500>now

outro
00:03.000 --> 00:04.000
1 &lt; two
"""


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_any_text_comes_back_from_an_engine_that_changes_nothing(text):
    assert convert(text, "a.txt", str) == text


@given(st.lists(st.from_regex(r" {0,2}([a-z]{1,8} ){0,14}[a-z]{1,8}\.?", fullmatch=True)))
def test_paragraphs_keep_their_words_and_places(lines):
    text = "\n\n".join(lines)
    assert convert(text, "a.txt") == text.upper()


def test_a_wrapped_paragraph_is_translated_whole_and_wrapped_again():
    text = "Minutes\n\n" + textwrap.fill(PARAGRAPH, 60, initial_indent="- ", subsequent_indent="  ")
    assert lines_of(text, "a.txt") == ["Minutes", PARAGRAPH]
    assert lines_of("We like\nto read.", "a.txt") == ["We like to read."]
    found = convert(text, "a.txt", {"Minutes": "记录", PARAGRAPH: "字" * 40 + "。"})
    first, second = found.removeprefix("记录\n\n").split("\n")
    assert (first[:2], second[:2]) == ("- ", "  ") and 25 < len(first) <= 31
    assert first[2:] + second[2:] == "字" * 40 + "。"


@pytest.mark.parametrize("stop", ["", "."])
def test_a_sentence_on_each_line_stays_so(stop):
    lines = [f"please wake me up at nine in the morning on friday number {n}{stop}" for n in "123"]
    assert lines_of("\n".join(lines), "a.txt") == lines


def test_wrapped_chinese_is_joined_without_spaces():
    text = "1\n00:00:01,000 --> 00:00:02,000\n我们沿着河\n一直走。\n"
    assert lines_of(text, "a.srt", "zh-th") == ["我们沿着河一直走。"]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_number_on_its_own_line_is_text_unless_it_is_a_cues(gap):
    cues = "born in\n1987.", "20\nbooks", r"one\Ntwo\hthree"
    text = gap.join(f"{n}\n00:00:01,000 --> 00:00:02,000\n{cue}" for n, cue in enumerate(cues))
    assert lines_of(text, "a.srt") == ["born in 1987.", "20 books", "one", 'two<x id="1"/>three']


@pytest.mark.parametrize("end", ["", "\n", "\r\n", "\n\n2\n"])
def test_the_last_cue_may_end_in_a_number(end):
    text = f"1\n00:00:01,000 --> 00:00:02,000\nborn in\n1987{end}"
    assert lines_of(text, "a.srt") == ["born in 1987"]


def test_subrip_keeps_numbers_timings_tags_and_turns():
    engine = {
        "We walked along the river until it was dark.": "我们沿着河走到天黑。",
        "- Who is it": "- 谁",
        '- Tom & <g id="1">me</g>!': '- <g id="1">我</g>&汤姆！',
    }
    expected = SRT.replace(
        "We walked along the river</i>\n<i>until it was dark.", "我们沿着河走到天黑。"
    )
    expected = expected.replace("Who is it", "谁")
    expected = expected.replace(
        'Tom & <font color="red">me</font>!', '<font color="red">我</font>&汤姆！'
    )
    assert convert(SRT, "a.srt", engine) == expected


CUE_TEXT = st.sampled_from(
    ["cat", "the dog.", "- who?", "<i>7</i> cats", "a <b>b", "c</b>", "♪", "20"]
)
CUES = st.lists(st.lists(CUE_TEXT, min_size=1, max_size=3).map("\n".join), min_size=1, max_size=4)
ANSWERS = st.lists(
    st.sampled_from(["好" * 15, "\n\n", " ", "0:01 --> 0:02", "<i>", "</g>", '<g id="1">', "&"])
).map("".join)


@pytest.mark.parametrize(("name", "header"), [("a.srt", ""), ("a.vtt", "WEBVTT\n\n")])
@given(CUES, ANSWERS)
def test_every_cue_keeps_its_number_timing_and_tags(name, header, cues, answer):
    def outline(text):
        blocks = (block.split("\n", 2) for block in text.removeprefix(header).split("\n\n"))
        return [(*block[:2], sorted(re.findall("</?[bi]>|-->", block[2]))) for block in blocks]

    text = header + "\n\n".join(
        f"{n}\n00:00:0{n}.000 --> 00:00:0{n}.900\n{cue}" for n, cue in enumerate(cues, 1)
    )
    assert convert(text, name, str) == text
    assert convert(text, name).lower().split() == text.lower().split()
    assert outline(convert(text, name, lambda _: answer)) == outline(text)


def test_a_document_gives_its_paragraphs_as_plain_text():
    languages = get_language("en"), get_language("zh")
    document = reading.read_document(
        b"<p>A <b>big</b>\nc<!-- -->at<br>Yes<p>7<p>7", "a.html", languages
    )
    assert document.paragraphs() == ["A big cat Yes", "7", "7"]


def test_a_long_subtitle_is_wrapped_into_even_lines():
    text = "1\n00:00:01,000 --> 00:00:02,000\nsome words\nand more\n"
    assert convert(text, "a.srt", lambda _: "字" * 30).split("\n")[2:] == ["字" * 15] * 2 + [""]
    rows = ["字" * 10 + "，", "字" * 19]
    assert convert(text, "a.srt", lambda _: "".join(rows)).split("\n")[2:4] == rows


def test_webvtt_keeps_settings_notes_names_and_voices():
    expected = VTT.replace("Language: en", "Language: zh").replace("two", "TWO")
    expected = expected.replace("You", "YOU").replace(">me<", ">ME<")
    assert convert(VTT, "a.vtt") == expected.replace("Yes", "YES").replace("now", "NOW")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a.srt", "＜b>x 2 --＞ ｛\\an1} & y"), ("a.vtt", "&lt;b&gt;x 2 --&gt; {\\an1} &amp; y")],
)
def test_an_answer_adds_no_cue_or_markup(name, expected):
    cue = "00:00:01.000 --> 00:00:02.000\n"
    assert convert(f"{cue}hello", name, lambda _: "<b>x\n\n2 --> {\\an1} & y") == cue + expected


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.TXT", textwrap.fill(PARAGRAPH, 60) + "\n"),
        ("a.srt", SRT),
        ("a.vtt", VTT),
        ("a.md", "# Title\n\n> One  \n> Two\n> three\n\n```\ncode\n```\n"),
        ("a.html", "<p>\n  One\n  two\n</p>\n"),
    ],
    ids=lambda value: value[:5],
)
def test_the_byte_order_mark_and_line_ends_stay(name, text, encoding, end):
    def saved(text):
        return ("\ufeff" + text.replace("\n", end)).encode(encoding)

    assert convert(saved(text), name) == saved(convert(text, name))


def test_another_encoding_is_read_when_named_and_written_as_utf8():
    content = "ดี\n".encode("tis-620")
    assert convert(content, "a.txt", {"ดี": "好"}, "th-zh", "tis-620") == "好\n".encode()
    with pytest.raises(InputError, match=r"a.txt:2: not utf-8 text.*--encoding"):
        convert(b"\n" + content, "a.txt")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"%PDF", "can only translate files that end in .txt"),
        ("a.srt", b"no cues here", "a.srt has no subtitles"),
        ("a.txt", "ab".encode("utf-16-le"), "a.txt:1: holds a NUL byte"),
        ("a.txt", "\ufeff上上\n".encode("utf-16-le") + b"\0\xdc", "a.txt:2: not utf-16le text"),
        ("a.txt", codecs.BOM_UTF8 + b"a" * 100, "a.txt is over 100 bytes"),
    ],
)
def test_a_bad_file_is_refused_by_name(name, content, message, monkeypatch):
    monkeypatch.setattr(reading, "MAX_DOCUMENT_BYTES", 100)
    with pytest.raises(InputError, match=message):
        convert(content, name)
