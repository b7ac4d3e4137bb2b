"""Turns a model's hypothesis into a translation that has each of the sentence's items once."""

from dataclasses import dataclass
from decimal import Decimal

import regex

from fairseq_ext.text.languages import Language
from fairseq_ext.text.placeholders import PLACEHOLDER, PLACEHOLDERS
from fairseq_ext.text.sentences import Range
from fairseq_ext.text.spans import find_spans
from fairseq_ext.translation.attention import Links
from fairseq_ext.translation.line import MARK, Item
from fairseq_ext.translation.loops import without_loops
from fairseq_ext.translation.review import Flag
from fairseq_ext.translation.sentence import Sentence, without_trailing

_MARKUP = ("placeholder", "tag", "break")
_LAST_MARKS = regex.compile(r"(?r)[\p{Term}…\s]*$")
_SUFFIX = regex.compile(r"-\p{L}{1,7}\b")  # as in Mongolian "12%-д"
# One before a figure, an item or a Latin letter may make a range or a code.
_LOOSE_HYPHEN = rf" ?- ?+(?![\d\p{{Latin}}{PLACEHOLDERS}])"
_SPARE_SPACE = regex.compile(r"^ +| +(?=[ \p{Term}]|$)")


@dataclass
class Repaired:
    #: With `MARK` for each item.
    text: str
    items: list[Item]
    flags: list[Flag]


def repair(sentence: Sentence, languages: tuple[Language, Language]) -> Repaired:
    source, target = languages
    flags: list[Flag] = ["repaired_number"] if sentence.lost_a_number else []
    if (shortened := without_loops(sentence.hypothesis)) is not sentence.hypothesis:
        sentence.hypothesis = shortened
        flags.append("repetition")
    hidden = sentence.hidden
    text = sentence.case.apply(_without_inventions(without_trailing(shortened.text), hidden))
    if source.numerals.suffixes and not target.spaced:
        text = _without_suffix_hyphens(text, sentence)
    if sentence.ending is not None:
        text = text[: _end_of_words(text)] + sentence.ending
    if not hidden:
        return Repaired(text, [], flags)

    lost = [mark for mark in hidden if mark not in text]
    for mark in lost:
        flags.append("repaired_number" if hidden[mark].kind == "number" else "repaired_span")
    text = _insert(_replace_wrong_numbers(text, lost, sentence, target), lost, sentence, target)
    if not source.numerals.may_have_scale(sentence.text):
        text = _without_scales(text, hidden, target)
    text = _without_spare_percent_signs(text, hidden)

    in_order = (item for item in hidden.values() if item.ordered)
    placed = map(hidden.__getitem__, PLACEHOLDER.findall(text))
    items = [next(in_order) if item.ordered else item for item in placed]
    return Repaired(PLACEHOLDER.sub(MARK, text), items, list(dict.fromkeys(flags)))


def _without_inventions(text: str, hidden: dict[str, Item]) -> str:
    """Remove markup that the model made up, and each placeholder that it repeated or made up."""
    written, waiting = text, set(hidden)

    def once(found: regex.Match[str]) -> str:
        is_first = found[0] in waiting
        waiting.discard(found[0])
        return found[0] if is_first else ""

    text = PLACEHOLDER.sub(once, text.replace(MARK, ""))
    for start, end, kind in reversed(find_spans(text)):
        if kind in _MARKUP:
            text = text[:start] + "".join(PLACEHOLDER.findall(text, start, end)) + text[end:]
    for sign in "%{}":  # One more of these would spoil a format string.
        if sign in text and any(sign in _format_fields(item.text) for item in hidden.values()):
            text = text.replace(sign, "")
    return text if text == written else _SPARE_SPACE.sub("", text)


def _format_fields(text: str) -> str:
    """Join the parts of a text that a program fills in, such as `%s` and `{name}`."""
    return "".join(
        text[start:end] for start, end, kind in find_spans(text) if kind == "placeholder"
    )


def _without_spare_percent_signs(text: str, hidden: dict[str, Item]) -> str:
    """If an item brings its own `%`, keep the model's only after a number that has none."""
    if not any("%" in item.text for item in hidden.values()):
        return text
    bare = (mark for mark, item in hidden.items() if item.kind == "number" and "%" not in item.text)
    return regex.sub(rf"(?<![\d{''.join(bare)}] ?) ?%", "", text).strip()


def _without_suffix_hyphens(text: str, sentence: Sentence) -> str:
    """Remove the hyphen that the model copied from between an item and its suffix."""
    marks = {item: mark for mark, item in sentence.hidden.items()}
    for item, following in zip(sentence.items, sentence.text.split(MARK)[1:], strict=True):
        if _SUFFIX.match(following):
            written = regex.escape(marks.get(item, item.text))
            text = regex.sub(f"(?<={written}){_LOOSE_HYPHEN}", "", text)
    return text


def _replace_wrong_numbers(text: str, lost: list[str], sentence: Sentence, target: Language) -> str:
    """Put each lost number in the place of a figure that the source doesn't have, if any."""
    known = {Decimal(item.text) for item in sentence.shown if item.kind == "number"}
    for mark in [mark for mark in lost if sentence.hidden[mark].kind == "number"]:
        for value, start, end in target.numerals.values(text):
            is_in_term = any(a <= start < b for a, b in _terms(text, sentence))
            if text[start].isdigit() and value not in known and not is_in_term:
                text = text[:start] + mark + text[end:]
                break
    return text


def _insert(text: str, lost: list[str], sentence: Sentence, target: Language) -> str:
    """Put each placeholder that is still missing where attention says."""
    if not (lost := [mark for mark in lost if mark not in text]):
        return text
    source, end = sentence.model_input, _end_of_words(text)
    links = Links.of(sentence.hypothesis, PLACEHOLDER.sub(MARK, source), text, target)
    gaps = [start for start, _ in links.words if start < end] + [end]
    whole = [(a, b) for _, a, b in target.numerals.values(text)] + _terms(text, sentence)
    free = [n for n, gap in enumerate(gaps) if not any(a < gap < b for a, b in whole)] or [0]
    places = [(gaps[links.gap_for(source.index(mark), free)], mark) for mark in lost]
    for place, mark in sorted(places, reverse=True):
        if target.spaced:
            mark = f" {mark}" if place == end > 0 else f"{mark} "
        text = text[:place] + mark + text[place:]
    return text.strip()


def _terms(text: str, sentence: Sentence) -> list[Range]:
    """Locate the glossary terms that the model wrote by itself, which must stay whole."""
    terms = (regex.escape(item.text) for item in sentence.shown if item.kind == "term")
    return [found.span() for term in terms for found in regex.finditer(term, text)]


def _without_scales(text: str, hidden: dict[str, Item], target: Language) -> str:
    """Remove a scale word that the model put after a number, which would multiply it."""
    for mark, item in hidden.items():
        if item.kind == "number":
            end = text.index(mark) + 1
            text = text[:end] + text[target.numerals.scale_end(text, end) :]
    return text


def _end_of_words(text: str) -> int:
    found = _LAST_MARKS.search(text)
    return found.start() if found else len(text)
