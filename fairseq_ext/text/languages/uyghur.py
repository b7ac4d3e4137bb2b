"""Uyghur in Arabic script, which older software and PDF files store as shaped glyphs."""

import unicodedata

import regex

from fairseq_ext.text.languages.base import Language
from fairseq_ext.text.numbers import Numerals, number_words

_PRESENTATION_FORMS = [*range(0xFB50, 0xFD3E), *range(0xFE70, 0xFEFD)]
_BASE_LETTERS = {
    **{form: unicodedata.normalize("NFKC", chr(form)).strip() for form in _PRESENTATION_FORMS},
    # Uyghur borrows the four glyphs of Arabic heh for two other letters.
    0xFEE9: "\u06d5",
    0xFEEA: "\u06d5",
    0xFEEB: "\u06be",
    0xFEEC: "\u06be",
}


class Uyghur(Language):
    scripts = ("Arabic",)
    bleu_tokenizer = "intl"  # 13a would leave the Arabic comma and question mark on their words
    comma = "،"
    # Persian and Arabic keyboards have these in place of Uyghur's letters.
    look_alikes = {
        "\u06a9": "\u0643",  # keheh for kaf
        "\u06cc": "\u0649\u064a",  # Farsi yeh for i or y
        "\u0647": "\u06d5\u06be",  # heh for e or h
        "\u06c1": "\u06d5\u06be",
        "\u0629": "\u06d5",
        "\u0640": "",  # tatweel only stretches a word
    }
    # Endings that mean "from" or "until" are left to the model, with their dates.
    date = regex.compile(
        r"""(?<![\w.,-]) (?: (?P<year>\d{4}) \ ?-\ ? يىلى? \ )?
        (?P<month>\d{1,2}) \ ?-\ ? ئاي
        (?: نىڭ \ (?P<day>\d{1,2}) \ ?-\ ? كۈنى
          | دا
        )? (?!\w)""",
        regex.VERBOSE,
    )
    numerals = Numerals(
        number_words(
            """0 نۆل, 1 بىر, 2 ئىككى, 3 ئۈچ, 4 تۆت, 5 بەش, 6 ئالتە, 7 يەتتە, 8 سەككىز, 9 توققۇز,
            10 ئون, 20 يىگىرمە, 30 ئوتتۇز, 40 قىرىق, 50 ئەللىك, 60 ئاتمىش, 70 يەتمىش, 80 سەكسەن,
            90 توقسان, 100 يۈز, 1e3 مىڭ, 1e6 مىليون, 1e9 مىليارد مىليارت, 1e12 تىرىليون"""
        ),
        script="Arabic",
        written_scales=("تىرىليون", "مىليارد", "مىليون"),
        doubtful_scales=("تۈمەن", "تىرىللىيون", "ترىليون", "مىللىيون"),
        false_friends="يۈز(?: بەر| بېر|[ىلد])|ئۈچۈن|بىرا|بىرل",  # "happen", "face", "for"
        suffixes=True,
        decimal_marks=".",
        group_mark=",",
    )

    def repair(self, line: str) -> str:
        return line.translate(_BASE_LETTERS)
