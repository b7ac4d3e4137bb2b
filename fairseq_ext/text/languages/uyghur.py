"""Uyghur in Arabic script, which older software and PDF files store as shaped glyphs."""

import unicodedata

from fairseq_ext.text.languages.base import Language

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

    def repair(self, line: str) -> str:
        return line.translate(_BASE_LETTERS)
