"""English and German: the default rules, and enough words to notice swapped files."""

from fairseq_ext.text.languages.base import Language


class English(Language):
    scripts = ("Latin",)
    common_words = frozenset({"the", "a", "and", "is", "are", "of", "to", "you", "with", "it"})


class German(Language):
    scripts = ("Latin",)
    common_words = frozenset({"der", "die", "das", "und", "ist", "ein", "eine", "ich", "mit", "zu"})
