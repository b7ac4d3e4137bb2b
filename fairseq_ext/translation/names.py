"""Finds the words of a sentence that its model can't translate, so that they are copied."""

from functools import lru_cache

import regex

from fairseq_ext.text.languages import Language
from fairseq_ext.text.languages.base import MARKS, UNSPACED_SCRIPTS, word_pattern
from fairseq_ext.text.sentences import Range
from fairseq_ext.translation.engines.base import Tokenizer
from fairseq_ext.translation.line import MARK

_LINK = regex.compile(r"[ &./+'-]{0,3}")


class NameFinder:
    def __init__(self, language: Language, tokenizer: Tokenizer) -> None:
        # A word, a Chinese character or a sign. Text with no spaces to find its words by is left
        # to the model if it may be the model's own, and a translation has its own punctuation.
        unspaced = UNSPACED_SCRIPTS if not language.scripts else r"\p{Han}"
        unspaced += "" if language.spaced else rf"\p{{{language.scripts[0]}}}"
        signs = rf"[[\p{{Han}}\p{{S}}\p{{Co}}&@#*_\\]--{MARK}][{MARKS}]*"
        self._word = regex.compile(f"{word_pattern(except_script=unspaced)}|{signs}", regex.V1)
        self._is_known = lru_cache(1 << 17)(tokenizer.can_translate)

    def find(self, sentence: str) -> list[Range]:
        """Locate new names, foreign words and unknown characters. Neighbours make one range."""
        if all(map(self._is_known, self._word.findall(sentence))):
            return []
        ranges: list[Range] = []
        for word in self._word.finditer(sentence):
            if self._is_known(word[0]):
                continue
            if ranges and _LINK.fullmatch(sentence, ranges[-1][1], word.start()):
                ranges[-1] = ranges[-1][0], word.end()
            else:
                ranges.append(word.span())
        return ranges
