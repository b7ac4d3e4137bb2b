import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_ext.text.languages import get_language
from fairseq_ext.text.languages.chinese import simplify
from fairseq_ext.text.sentences import split_sentences


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [
        ("en", ["Mr. J. Smith left the U.S. Army.", "So did I.", "Why?"]),
        ("en", ["Gen. Lee saw Fig. 3 on p. 12 now.", "It left at 10.", "3 people stayed."]),
        ("en", ["good morning.", "see example.org/a?b=1 now.", "Thanks! :)"]),
        ("de", ["Am 18. Mai kam er.", "Es war 1990.", "Der 2. Platz ist gut."]),
        ("zh", ["他说：“走吧。”", "好！", "你在哪里?", "我很好.", "价格是3.5元。"]),
        ("zh", ["雅克.格斯特爱吃巧克力.", "他在莫斯科."]),
        ("th", ["ฉันหิว.", "ดร. สมชายอยู่ที่กทม. ราคา 50.- บาท"]),
        ("mn", ["Б. Болд ирлээ.", "Сайн уу?"]),
        ("ug", ["سەن كىم؟", "مەن ئوقۇغۇچى."]),
        ("th", ["วันนี้อากาศดีมากครับ", "ผมเกิดเมื่อ พ.ศ. 2530 และอยู่ที่กรุงเทพฯ มาตลอด", "เขาเป็นครูที่โรงเรียน"]),
    ],
)
def test_a_line_is_cut_by_its_languages_rules(lang, sentences):
    language = get_language(lang)
    assert split_sentences(language.sentence_separator.join(sentences), language) == sentences


@given(st.text('ab A1.?!。中ก "()\n😀'), st.sampled_from(["en", "zh", "th", "xx"]))
def test_splitting_loses_nothing_but_spaces(line, lang):
    assert "".join("".join(split_sentences(line, get_language(lang))).split()) == "".join(
        line.split()
    )


def test_a_very_long_line_is_split_all_the_way():
    assert split_sentences("It is late. " * 2000, get_language("en")) == ["It is late."] * 2000


def test_segment_prints_sentences_between_tabs(cli):
    found = cli("segment", "--lang", "en", "--unit", "sentence", stdin="It is 10. Go.\tNow.\n\n")
    assert found == "It is 10.\tGo.\tNow.\n\n"


def test_simplifying_tells_taiwans_particle_from_the_word_for_writing():
    assert simplify("他看著著名的著作，怎麼這麼顯著？") == "他看着著名的著作，怎么这么显著？"
    assert simplify("什么") == "什么"
