import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_ext.text.languages import get_language


def numerals(lang):
    return get_language(lang).numerals


@pytest.mark.parametrize(
    ("lang", "text", "value"),
    [
        ("zh", "七", 7),
        ("zh", "十五", 15),
        ("zh", "一百零五", 105),
        ("zh", "一千二百", 1200),
        ("zh", "两千五", 2500),
        ("zh", "二零一九", 2019),
        ("zh", "二十三万", 230_000),
        ("zh", "1亿2000万", 120_000_000),
        ("en", "twenty-one", 21),
        ("en", "two hundred fifty thousand", 250_000),
        ("th", "ยี่สิบเอ็ด", 21),
        ("th", "1.5 ล้านล้าน", 1_500_000_000_000),
        ("mn", "хорин таван мянга", 25_000),
        ("ug", "ئۈچ يۈز", 300),
        ("de", "1.250,5", 1250.5),
    ],
)
def test_a_number_is_read_in_figures_or_words(lang, text, value):
    assert numerals(lang).value(text) == value


@pytest.mark.parametrize(
    ("source", "text", "target", "written"),
    [
        ("en", "3 million", "zh", "300万"),
        ("en", "$2.5 billion", "zh", "$25亿"),
        ("en", "3-5 million", "zh", "300万-500万"),
        ("en", "3 billion", "de", "3 Milliarden"),
        ("th", "๓ พันล้าน", "zh", "30亿"),
        ("mn", "2,5 сая", "zh", "250万"),
        ("mn", "᠑᠒", "zh", "12"),
        ("ug", "٣ مىليون", "zh", "300万"),
        ("zh", "300万", "ug", "3 مىليون"),
        ("zh", "5万", "en", "50000"),
        ("en", "1,250.5", "de", "1.250,5"),
        ("de", "3,5%", "zh", "3.5%"),
        ("en", "3.11", "de", "3.11"),
        ("en", "00:00:10,510", "de", "00:00:10,510"),
        ("fr", "1,250", "en", "1,250"),
    ],
)
def test_a_number_keeps_its_value_in_the_target_language(source, text, target, written):
    assert numerals(source).convert(text, numerals(target)) == written


@pytest.mark.parametrize(
    ("lang", "text", "found"),
    [
        ("en", "We sold three million books.", ["three million"]),
        ("en", "a million thanks, two hundred and five, two three hundred, MİLLİON", []),
        ("en", "the second hundred years", []),
        ("en", "two to three million, five or two hundred", ["two", "three million"]),
        (
            "en",
            "half a million, two and a half billion",
            ["half a million", "two and a half billion"],
        ),
        ("zh", "千万不要买五百个，万一三千克", ["五百"]),
        ("th", "ห้าร้อยคน ร้อยละห้า สองสามร้อย", ["ห้าร้อย"]),
    ],
)
def test_only_a_clear_number_in_words_is_protected(lang, text, found):
    assert [text[start:end] for start, end in numerals(lang).spelt_out(text)] == found


@given(st.integers(1, 99_999), st.sampled_from(["thousand", "million", "billion"]))
def test_an_amount_survives_a_round_trip(count, scale):
    value = count * {"thousand": 10**3, "million": 10**6, "billion": 10**9}[scale]
    for lang in ("zh", "th", "mn", "ug", "de"):
        assert (
            numerals(lang).value(numerals("en").convert(f"{count} {scale}", numerals(lang)))
            == value
        )
