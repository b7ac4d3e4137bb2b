import pytest

from fairseq_ext import InputError
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.languages import get_language


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("zh-CN", "zh"),
        ("ZH", "zh"),
        ("zho_Hans", "zh"),
        ("tha", "th"),
        ("Uyghur", "ug"),
        ("FR", "fr"),
    ],
)
def test_codes_work_as_people_type_them(typed, code):
    assert get_language(typed).code == code


@pytest.mark.parametrize("typed", ["", "../x", "z h", "1"])
def test_what_is_not_a_code_is_refused(typed):
    with pytest.raises(InputError, match="not a language code"):
        get_language(typed)


def test_a_script_subtag_changes_the_script_expected():
    assert get_language("ug").is_wrong_script("yaxshimusiz")
    assert not get_language("ug-Latn").is_wrong_script("yaxshimusiz")
    assert not get_language("ug").is_wrong_script("2024 …")


@pytest.mark.parametrize(
    ("lang", "typed", "expected"),
    [
        ("th", "น\u0e4d\u0e49\u0e32", "น้ำ"),
        ("th", "น\u0e49\u0e4d\u0e32", "น้ำ"),
        ("th", "น\u0e33\u0e49", "น้ำ"),
        ("ug", "\ufeeb\ufe8e", "\u06be\u0627"),
        ("ug", "\ufefc", "\u0644\u0627"),
        ("mn", "2020\u202fᠤᠨ", "2020\u202fᠤᠨ"),
        ("mn", "ᠭᠡᠷ\u202f\u202f\u200dᠲᠦ", "ᠭᠡᠷ\u202f\u200dᠲᠦ"),
        ("mn", "20\u202fкм", "20 км"),
        ("zh", "ᠭᠡᠷ\u202fᠲᠦ是家", "ᠭᠡᠷ\u202fᠲᠦ是家"),
    ],
)
def test_each_language_repairs_its_own_misspellings(lang, typed, expected):
    assert get_language(lang).normalize(typed) == expected


def test_chinese_is_simplified_only_on_request():
    assert Rules("zh", "char").normalize("學習漢語") == "學習漢語"
    assert Rules("zh", "char", simplify=True).normalize("學習漢語") == "学习汉语"
