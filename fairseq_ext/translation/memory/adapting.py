"""Puts a line's numbers and placeholders into the stored translation of a line like it."""

import re
from collections import Counter

from fairseq_ext.text.languages import Language
from fairseq_ext.text.spans import Span, find_spans, is_positional

#: Languages in which no word changes its form to agree with a number.
_NO_AGREEMENT = {"zh", "yue", "ja", "th", "lo", "km", "my", "bo", "vi", "ug"}
_SINGULAR_FOR_ONE = {"en", "de"}
_SUFFIX = re.compile(r"[-'’\u202f]?[^\W\d_]")


def adapt(line: str, entry: tuple[str, str], source: Language, target: Language) -> str | None:
    """Translate `line` with a stored entry, if only its numbers and placeholders differ and
    the entry's translation has each changed one exactly as often as its source does."""
    stored, translation = entry
    new, old = _variables(line), _variables(stored)
    if not new or _frame(line, new, source) != _frame(stored, old, source):
        return None
    before, after = _texts(stored, old), _texts(line, new)
    replacements = dict(zip(before, after, strict=True))
    if [replacements[text] for text in before] != after:
        return None  # One value stood twice, and we can't tell which of the two has changed.

    spans = _variables(translation)
    texts = _texts(translation, spans)
    changed = {text for text in before if replacements[text] != text}
    given, kept = Counter(before), Counter(texts)
    # A number that the source lacks may have been worked out from one that has changed.
    if any(given[text] != kept[text] for text in changed) or kept - given:
        return None
    by_place = {text for text in before if is_positional(replacements[text])}
    if [text for text in texts if text in by_place] != [
        text for text in before if text in by_place
    ]:
        return None

    for span, text in reversed(list(zip(spans, texts, strict=True))):
        replacement, following = replacements[text], translation[span.end :]
        if span.kind == "number" and not _same_grammar(text, replacement, following, target):
            return None
        translation = translation[: span.start] + replacement + following
    return translation


def _variables(line: str) -> list[Span]:
    return [span for span in find_spans(line) if span.kind in ("number", "placeholder")]


def _texts(line: str, spans: list[Span]) -> list[str]:
    return [line[span.start : span.end] for span in spans]


def _frame(line: str, spans: list[Span], language: Language) -> str:
    """Spell a line with only the kind of each variable in its place."""
    for span in reversed(spans):
        line = f"{line[: span.start]}\ufdd0{span.kind}\ufdd1{line[span.end :]}"
    return language.normalize(line)


def _same_grammar(old: str, new: str, following: str, language: Language) -> bool:
    """Whether the words around a number can stay, unlike those of `1 file` and `3-ны`."""
    if old == new or language.code in _NO_AGREEMENT:
        return True
    if _SUFFIX.match(following):
        return False
    if language.code in _SINGULAR_FOR_ONE:
        return "1" not in (old, new)
    return language.code == "mn"  # Its nouns stay singular after a number.
