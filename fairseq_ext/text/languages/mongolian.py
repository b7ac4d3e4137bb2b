"""Mongolian, in the traditional script or in Cyrillic.

The traditional script spells with invisible characters: U+202F attaches a suffix,
U+180E detaches a final vowel and U+180B-D choose a letter's form. The shared rules keep
all of them inside their word, in any language, so a Mongolian name in a Chinese
sentence is safe too.
"""

import regex

from fairseq_ext.text.languages.base import Language
from fairseq_ext.text.numbers import Numerals, number_words


class Mongolian(Language):
    scripts = ("Mongolian", "Cyrillic")
    bleu_tokenizer = "intl"  # 13a would leave the script's comma and full stop on their words
    non_final = r"\b\p{Lu}\."  # A name begins with the initial of the father's.
    look_alikes = {"є": "ө", "ѳ": "ө", "ї": "ү", "Є": "Ө", "Ѳ": "Ө", "Ї": "Ү"}
    # Endings that mean "from" or "until" are left to the model, with their dates.
    date = regex.compile(
        r"""(?<![\w.,-]) (?:(?P<year>\d{4})\ оны\ )? (?P<month>0?[1-9]|1[0-2])
        (?: -р | \ д[уү]г[аэ]{2}р | (?(year)|(?!)) ) \ сар
        (?: ын\ (?P<day>\d{1,2}) (?:-н(?:д|ы|ий)?)? (?:\ өдөр)? | д )? (?![\w-]|[.,]\d)""",
        regex.VERBOSE,
    )
    numerals = Numerals(
        number_words(
            """0 тэг, 1 нэг нэгэн, 2 хоёр, 3 гурав гурван, 4 дөрөв дөрвөн, 5 тав таван,
            6 зургаа зургаан, 7 долоо долоон, 8 найм найман, 9 ес есөн, 10 арав арван,
            20 хорь хорин, 30 гуч гучин, 40 дөч дөчин, 50 тавь тавин, 60 жаран, 70 далан, 80 наян,
            90 ерэн, 100 зуу зуун, 1e3 мянга мянган, 1e6 сая, 1e9 тэрбум миллиард,
            1e12 их_наяд триллион"""
        ),
        script="Cyrillic",
        written_scales=("их наяд", "тэрбум", "сая"),
        doubtful_scales=("түм", "бум", "живаа", "дүнчүүр", "наяд", "мян", "миллион"),
        false_friends=r"(?<=[0-9] ?)зуун|зуун[ыд]|саяхан",  # "century", "recently"
        suffixes=True,
        decimal_marks=".,",
        group_mark=",",
    )
