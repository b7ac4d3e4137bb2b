"""Restores the usual letter case of a sentence, and gives the writer's back to its translation."""

import math
from collections.abc import Callable
from enum import Enum
from functools import lru_cache

import regex

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*+(?:['’]\p{L}++)*+")
_WRITTEN = regex.compile(r"[\p{L}\p{N}\ufffc]")
_FIRST_LETTER = regex.compile(r"^\P{L}*+\K\p{Lu}(?=\p{Ll}++\b)")
# Only these can have unusual case: one that starts low, has a word in capitals or a lone "i",
# or has no long word in lower case.
_UNUSUAL = regex.compile(r"^[^\p{L}\d\ufffc]*+\p{Ll}|\p{Lu}{3}|\bi\b|^(?!.*\b\p{Ll}{4})")
# A corpus counts the capitals that begin its sentences too, so a name must be this much
# likelier with one than without, as a natural logarithm.
_EVIDENCE_OF_A_NAME = 4.0


class Case(Enum):
    USUAL, CAPITALS, LOWER = range(3)

    def apply(self, translation: str) -> str:
        """Write a translation in this case."""
        if self is Case.CAPITALS:
            return translation.upper()
        if self is Case.LOWER:
            return _FIRST_LETTER.sub(lambda letter: letter[0].lower(), translation)
        return translation


class Truecaser:
    """Chooses each word's case by how likely a model's vocabulary finds it."""

    def __init__(
        self, log_probability: Callable[[str], float], can_translate: Callable[[str], bool]
    ) -> None:
        self._log_probability, self._can_translate = log_probability, can_translate
        self._usual = lru_cache(1 << 16)(self._choose)

    def restore(self, sentence: str) -> tuple[str, Case]:
        """Return the sentence in its usual case, and the case that it was written in."""
        if not _UNUSUAL.search(sentence) or not (words := _WORD.findall(sentence)):
            return sentence, Case.USUAL
        later = [word for word in words[1:] if word != "I"]
        capitalised = sum(word[0].isupper() for word in later)
        is_title = capitalised >= min(2, len(later)) > 0 and not any(
            len(word) > 3 and word.islower() for word in words
        )
        uninformative = sentence.isupper() or sentence.islower() or is_title

        def recase(found: regex.Match[str]) -> str:
            word = found[0]
            is_first = not _WRITTEN.search(sentence, max(found.start() - 9, 0), found.start())
            if uninformative or (len(word) > 2 and word.isupper()) or word.split("'")[0] == "i":
                return self._usual(word, is_first)
            return self._usual(word, True) if is_first and word.islower() else word

        restored = _WORD.sub(recase, sentence)
        if restored != sentence and sentence.isupper():
            return restored, Case.CAPITALS
        return restored, Case.LOWER if restored[:1] != sentence[:1] else Case.USUAL

    def _choose(self, word: str, is_first: bool) -> str:
        lower, capitalised = word.lower(), word.capitalize()
        if word not in (lower, capitalised, word.upper()):
            return word  # iPhone
        scores = {
            word.upper(): self._log_probability(word.upper()) - _EVIDENCE_OF_A_NAME,
            capitalised: self._log_probability(capitalised) - _EVIDENCE_OF_A_NAME,
        }
        if word == lower and max(scores.values()) == -math.inf:
            return word  # The model knows it in no other case.
        scores[lower] = self._log_probability(lower)
        best = max(reversed(scores), key=scores.__getitem__)
        if is_first and best == lower and self._log_probability(capitalised) > -math.inf:
            best = capitalised
        # A name that the model can't read is copied, so it stays as it was written.
        return best if self._can_translate(best if word == lower else capitalised) else word
