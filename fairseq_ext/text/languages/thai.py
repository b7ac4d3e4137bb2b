"""Thai: no spaces between words, and a space where a sentence or clause ends."""

from collections.abc import Iterator
from functools import cache, partial
from importlib.metadata import distribution

import regex

from fairseq_ext.text.languages import thai_usage
from fairseq_ext.text.languages.base import MARKS, Date, Language, Segmenter
from fairseq_ext.text.numbers import Numerals, number_words

# Sara am typed as nikhahit and sara aa, or before the tone mark that it should follow.
_SPLIT_SARA_AM = regex.compile("\u0e4d([\u0e48-\u0e4b]*)\u0e32")
_EARLY_SARA_AM = regex.compile("(?<=[\u0e01-\u0e2e])\u0e33([\u0e48-\u0e4b]+)")
# A tone mark typed before the vowel that it sits on, and a mark typed twice.
_EARLY_TONE = regex.compile("([\u0e48-\u0e4c]++)([\u0e31\u0e34-\u0e39]++)")
_DOUBLED_MARK = regex.compile("([\u0e31\u0e33-\u0e3a\u0e47-\u0e4e])\\1++")
_LETTERS = "\u0e01-\u0e30\u0e32\u0e40-\u0e46"

# A space ends a sentence, but also a clause or an item of a list. Its neighbours tell which.
_SPACE = regex.compile(r"(?<=[\p{Thai})”]) ++(?=[\p{Thai}“])")
_FINAL_WORD = regex.compile(
    "(?<=ครับ|ค่ะ|คะ|จ้ะ|จ๊ะ|ไหม|มั้ย|หรือไม่|หรือเปล่า|เป็นต้น|อีกด้วย|เช่นกัน|ต่อไป|เลย|เสมอ|เท่านั้น)"
)
_OPENING_WORD = regex.compile(
    "ฉัน|ผม|ดิฉัน|เขา|เธอ|เรา|พวกเขา|พวกเรา|คุณ(?!ภาพ|ค่า|สมบัติ)|โปรด|กรุณา|นอกจากนี้|อย่างไรก็|ทั้งนี้"
    "|ส่วน|สำหรับ|ปัจจุบัน|จากนั้น|ดังนั้น|เมื่อ|หาก|ถ้า|แม้|หลังจาก"
)
_CONTINUING_WORD = regex.compile(
    "ๆ|และ|แต่|หรือ|ซึ่ง|ที่|โดย|เพื่อ(?!น)|เช่น|คือ|จึง|ก็|จะ|ของ|กับ|ว่า|ได้|เพราะ|เนื่องจาก|รวมถึง|เป็น|ไม่|ทำให้"
)
# The characters that a sentence must have before a space can end it: after a final word, before
# an opening one, and with neither.
_SHORTEST_SENTENCES = 8, 20, 45
_SHORTEST_REST = 10


@cache
def _nlpo3() -> Segmenter:
    import nlpo3

    words = distribution("pythainlp").locate_file("pythainlp/corpus/words_th.txt")
    nlpo3.load_dict(str(words), __name__)
    # Never `safe=True`: it corrupts lines of 140 characters or more.
    return partial(nlpo3.segment, dict_name=__name__)


@cache
def _pythainlp() -> Segmenter:
    from pythainlp.tokenize.newmm import segment

    return segment


class Thai(Language):
    spaced = False
    scripts = ("Thai",)
    segmenters = {"nlpo3": _nlpo3, "pythainlp": _pythainlp}
    # Bounded, because dictionary matching is quadratic in a run's length at worst.
    segmented_run = rf"(?:[{_LETTERS}][{MARKS}]*){{1,500}}"
    bleu_tokenizer = "nlpo3"
    comma = full_stop = ""
    # A full stop marks an abbreviation, which is short or ends in consonants, or a price: 50.-
    non_final = r"(?:(?<![ก-๎])[ก-๎]{1,4}|[ก-ฮ]{2})\.|\p{Thai}\.(?=\S)|[0-9]\.(?:-|(?=-))"
    numerals = Numerals(
        number_words(
            """0 ศูนย์, 1 หนึ่ง เอ็ด, 2 สอง ยี่, 3 สาม, 4 สี่, 5 ห้า, 6 หก, 7 เจ็ด, 8 แปด, 9 เก้า, 10 สิบ,
            100 ร้อย, 1e3 พัน, 1e4 หมื่น, 1e5 แสน, 1e6 ล้าน"""
        ),
        script="Thai",
        written_scales=("ล้าน",),
        links=("จุด", "ถึง", "กว่า"),
        range_links=("ถึง", "หรือ"),
        over=("กว่า",),
        false_friends="ร้อย(?:ละ|เอ็ด)|พัน(?:ธ|เอก|โท|ตรี)|สามารถ|ล้านนา",
        space="",
        decimal_marks=".",
        group_mark=",",
    )
    unabbreviated = staticmethod(thai_usage.in_full)
    date, month_numbers = thai_usage.DATE, thai_usage.MONTH_NUMBERS
    in_common_era = staticmethod(thai_usage.in_common_era)

    def dates(self, text: str) -> Iterator[Date]:
        for date in super().dates(text):
            yield date._replace(year=thai_usage.without_era_gap(date.year))

    def unmarked_sentence_ends(self, text: str) -> Iterator[int]:
        start = 0
        for space in _SPACE.finditer(text, 0, len(text) - _SHORTEST_REST + 1):
            signs = _FINAL_WORD.match(text, space.start()), _OPENING_WORD.match(text, space.end())
            shortest = next(
                n for n, sign in zip(_SHORTEST_SENTENCES, [*signs, True], strict=True) if sign
            )
            if space.start() - start >= shortest and not _CONTINUING_WORD.match(text, space.end()):
                yield (start := space.end())

    def repair(self, line: str) -> str:
        line = _EARLY_SARA_AM.sub("\\1\u0e33", _SPLIT_SARA_AM.sub("\\1\u0e33", line))
        line = _DOUBLED_MARK.sub(r"\1", _EARLY_TONE.sub(r"\2\1", line))
        return line.replace("\u0e40\u0e40", "\u0e41")  # two sara e for one sara ae
