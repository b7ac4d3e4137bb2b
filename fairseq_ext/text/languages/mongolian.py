"""Mongolian, in the traditional script or in Cyrillic.

The traditional script spells with invisible characters: U+202F attaches a suffix,
U+180E detaches a final vowel and U+180B-D choose a letter's form. The shared rules keep
all of them inside their word, in any language, so a Mongolian name in a Chinese
sentence is safe too.
"""

from fairseq_ext.text.languages.base import Language


class Mongolian(Language):
    scripts = ("Mongolian", "Cyrillic")
    bleu_tokenizer = "intl"  # 13a would leave the script's comma and full stop on their words
