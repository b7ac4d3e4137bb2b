"""English and German: the default rules, their numbers, and words that tell them apart."""

from fairseq_ext.text.languages.base import Language
from fairseq_ext.text.numbers import Numerals, number_words


class English(Language):
    scripts = ("Latin",)
    common_words = frozenset({"the", "a", "and", "is", "are", "of", "to", "you", "with", "it"})
    numerals = Numerals(
        number_words(
            """0 zero, 0.5 half_a and_a_half, 1 one first once, 2 two second twice, 3 three third,
            4 four fourth, 5 five fifth, 6 six, 7 seven, 8 eight, 9 nine, 10 ten, 11 eleven,
            12 twelve, 13 thirteen, 14 fourteen, 15 fifteen, 16 sixteen, 17 seventeen,
            18 eighteen, 19 nineteen, 20 twenty, 30 thirty, 40 forty, 50 fifty, 60 sixty,
            70 seventy, 80 eighty, 90 ninety, 100 hundred, 1e3 thousand, 1e5 lakh lakhs,
            1e6 million mln, 1e7 crore crores, 1e9 billion bn bln, 1e12 trillion trn"""
        ),
        script="Latin",
        written_scales=("trillion", "billion", "million"),
        doubtful_scales=("k", "m", "b", "mn", "tn", "mil", "grand", "millions", "billions"),
        links=("and", "or", "to", "point", "a", "half"),
        range_links=("to", "and", "or"),
        false_friends=r"(?:first|second|third|fourth|fifth) (?:hundred|thousand|\w+illion)",
        decimal_marks=".",
        group_mark=",",
    )


class German(Language):
    scripts = ("Latin",)
    common_words = frozenset({"der", "die", "das", "und", "ist", "ein", "eine", "ich", "mit", "zu"})
    non_final = r"\b(?:[0-9]{1,2}|\p{L})\."  # an ordinal number, or an initial
    numerals = Numerals(
        number_words(
            """0 null, 1 eins ein eine einen einem einer, 2 zwei, 3 drei, 4 vier, 5 fünf, 6 sechs,
            7 sieben, 8 acht, 9 neun, 10 zehn, 11 elf, 12 zwölf, 20 zwanzig, 100 hundert,
            1e3 tausend tsd, 1e6 million millionen mio, 1e9 milliarde milliarden mrd,
            1e12 billion billionen"""
        ),
        script="Latin",
        written_scales=("Billionen", "Milliarden", "Millionen"),
        doubtful_scales=("mill", "mia", "bio"),
        links=("bis", "oder", "komma"),
        range_links=("bis", "und", "oder"),
        decimal_marks=",",
        group_mark=".",
    )
