"""Respells a sentence the way its model's corpus was spelt."""

from collections.abc import Callable
from functools import lru_cache
from itertools import cycle, islice, product
from unicodedata import normalize

import regex

from fairseq_ext.text.languages import Language
from fairseq_ext.text.languages.chinese import Chinese, make_traditional, simplify, with_name_dots
from fairseq_ext.translation.casing import Case, Truecaser
from fairseq_ext.translation.engines.base import Tokenizer

# Each group is one mark, as different keyboards type it.
_MARKS = ["?？؟", "!！", ",，،", ":：", ";；؛", "(（", ")）", ".。．", "%％", "-‐‑－", "/／", "~～"]
_QUOTES = ['""', "“”", "«»", "„“", "「」", "＂＂"]
_QUOTE = regex.compile(f"[{''.join(_QUOTES)}]")
_APOSTROPHE = regex.compile("[‘’`´ʼ′＇]")
_LIGATURE = regex.compile("[\ufb00-\ufb06]")  # such as "fi", in text copied from a PDF
_ELISIONS = ["{}", "don{}t", "c{}est"]
_INNER_APOSTROPHE = regex.compile(r"(?<=\p{L})'(?=\p{L})")
_WORD = regex.compile(r"[\p{L}\p{M}]++")
_MOST_SPELLINGS = 64
_CASED_SCRIPTS = {"Latin", "Cyrillic"}
_COMMON_CHARACTERS = "这们说个", "這們說個"


class Speller:
    """Among spellings that mean the same, it takes the one that the model finds likeliest."""

    def __init__(self, language: Language, tokenizer: Tokenizer) -> None:
        self._language = language
        self._score = score = tokenizer.log_probability
        self._marks: dict[str, str] = {}
        for group in _MARKS:
            best = max(group, key=score)
            self._marks |= {mark: best for mark in group if mark != best}
        # An ASCII stop after a Latin letter or another stop is an abbreviation or an ellipsis.
        marks = regex.escape("".join(self._marks))
        self._mark = regex.compile(rf"(?!(?<=[A-Za-z.])\.|\.\.)([{marks}])( ?)")
        self._quotes = max(_QUOTES, key=lambda pair: score(pair[0]) + score(pair[1]))
        self._apostrophe = max("'’", key=lambda mark: max(score(w.format(mark)) for w in _ELISIONS))
        self._ellipsis = max(["...", "…"], key=score)
        self._look_alike = regex.compile(f"[{''.join(language.look_alikes)}\0]")
        self._likeliest = lru_cache(1 << 14)(self._choose_letters)
        self._characters = self._chinese_conversion() if isinstance(language, Chinese) else str
        is_cased = not language.scripts or not _CASED_SCRIPTS.isdisjoint(language.scripts)
        self._truecaser = Truecaser(score, tokenizer.can_translate) if is_cased else None

    def respell(self, sentence: str) -> tuple[str, Case]:
        """Return the sentence for the model, and the letter case that it was written in."""
        if not sentence.isascii():
            sentence = self._characters(self._language.normalize(sentence))
            sentence = self._language.unabbreviated(sentence).replace("…", self._ellipsis)
            sentence = _LIGATURE.sub(lambda found: normalize("NFKC", found[0]), sentence)
            if self._look_alike.search(sentence):
                sentence = _WORD.sub(lambda word: self._likeliest(word[0]), sentence)
        sentence = self._mark.sub(self._respell_mark, _APOSTROPHE.sub("'", sentence)).rstrip()
        if self._apostrophe != "'":
            sentence = _INNER_APOSTROPHE.sub(self._apostrophe, sentence)
        if first := _QUOTE.search(sentence):
            quotes = cycle(self._quotes[::-1] if first[0] in "”»」" else self._quotes)
            sentence = _QUOTE.sub(lambda _: next(quotes), sentence)
        return self._truecaser.restore(sentence) if self._truecaser else (sentence, Case.USUAL)

    def _respell_mark(self, found: regex.Match[str]) -> str:
        """A full-width mark has its space built in."""
        mark, space = found[1], found[2]
        if _is_wide(self._marks[mark]):
            space = ""
        elif _is_wide(mark) and self._language.spaced and mark in "？！，：；。．":
            space = " "
        return self._marks[mark] + space

    def _choose_letters(self, word: str) -> str:
        meanings = self._language.look_alikes
        options = ([*(meanings[c] or [""]), c] if c in meanings else [c] for c in word)
        return max(map("".join, islice(product(*options), _MOST_SPELLINGS)), key=self._score)

    def _chinese_conversion(self) -> Callable[[str], str]:
        simplified, traditional = (max(map(self._score, text)) for text in _COMMON_CHARACTERS)
        convert = make_traditional if traditional > simplified else simplify
        return lambda sentence: convert(with_name_dots(sentence))


def _is_wide(mark: str) -> bool:
    return mark >= "\u3000"
