import pytest

from fairseq_ext.text.languages.uyghur_scripts import convert


@pytest.mark.parametrize(
    ("latin", "arabic"),
    [
        ("Uyghur", "ئۇيغۇر"),
        ("Ürümchi", "ئۈرۈمچى"),
        ("Mes'ul", "مەسئۇل"),
        ("Is'haq", "ئىسھاق"),
        ("Bashlan'ghuch", "باشلانغۇچ"),
        ("In'gliz", "ئىنگلىز"),
        ("Déngiz, tagh?", "دېڭىز، تاغ؟"),
        ("<b>%s</b> USB 1,5 www.a.org mp3 bar", "<b>%s</b> USB 1,5 www.a.org mp3 بار"),
    ],
)
def test_latin_becomes_arabic_and_codes_stay(latin, arabic):
    assert convert(latin, "Latn", "Arab") == arabic


@pytest.mark.parametrize(
    ("arabic", "latin"), [("مەسئۇل", "Mes'ul"), ("ئىسھاق", "Is'haq"), ("ئىنگلىز", "In'gliz")]
)
def test_an_apostrophe_keeps_latin_letters_apart(arabic, latin):
    assert convert(arabic, "Arab", "Latn") == latin
