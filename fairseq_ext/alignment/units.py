"""Cuts a document into the units that are aligned: sentences, or in Thai the text between spaces.

Thai has a space at the end of a sentence, but also after a clause and around a name. So the
alignment itself chooses the spaces at which sentences end.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import regex

from fairseq_ext.text.languages import Language
from fairseq_ext.text.sentences import split_sentences


class Ending(IntEnum):
    """How a unit ends. From `SPACE` on, it may well be in the middle of a sentence."""

    STOP = 0
    QUESTION = 1
    EXCLAMATION = 2
    QUOTATION = 3
    COLON = 4
    NOTHING = 5
    SPACE = 6
    SPACE_AT_LIKELY_END = 7
    SPACE_BY_NAME = 8
    SPACE_BEFORE_SEQUEL = 9


@dataclass(frozen=True)
class Unit:
    text: str
    ending: Ending
    ends_paragraph: bool = False
    #: What stood between it and the next.
    space: str = " "


_MARKS = {
    Ending.QUOTATION: r"""["'\p{Final_Punctuation}」』]""",
    Ending.QUESTION: "[?？؟]",
    Ending.EXCLAMATION: "[!！]",
    Ending.COLON: "[:;,：；，،؛᠂]",
    Ending.STOP: r"[\p{Sentence_Terminal}…\p{Thai}]",
}
_LAST_MARK = regex.compile(
    "(?r)(?:" + "|".join(f"(?P<{x.name}>{_MARKS[x]})" for x in _MARKS) + r")[\s)）\]]*$"
)
_QUOTED_BREAK = regex.compile(
    r"""(?<=[。！？]|\p{Han}[!?]) [ ]? (?=[\p{L}\d“]) (?![^《]{0,30}》)
      | (?<=[\p{Lowercase}\p{Arabic}]{4}[.!?؟]) [ ] (?=[\p{Uppercase}\p{Arabic}])""",
    regex.VERBOSE,
)

#: Marks a line end at which there may have been a space. Normalised text has none of its own.
POSSIBLE_SPACE = "\u200b"

# Thai words that seldom begin a sentence (and, or, which, of), and that seldom end one.
_SEQUELS = "และ|หรือ|ซึ่ง|ที่|ของ|โดย|เพื่อ|ว่า|กับ|ก็|จึง|จะ|ได้|ให้|ไม่|เป็น|คือ|กล่าว|รวม|เช่น|แต่|ยัง"
_UNFINISHED = "และ|หรือ|ซึ่ง|ที่|ของ|โดย|เพื่อ|(?<!ก)ว่า|กับ|จาก|ใน|คือ|เช่น|ได้แก่|นาย|ถึง|[,:]"
_THAI_SPACE = regex.compile(
    rf"""(?<!{_UNFINISHED})
    (?: (?<=\p{{Thai}}\S{{0,3}}) [ ] (?=["“‘]?[\p{{L}}\d])
      | [ ] (?=["“‘]?\p{{Thai}})
      | {POSSIBLE_SPACE} )
    # Not before a repetition mark, a small number, a number's unit, or a closing "he said".
    (?! [ๆฯ] | \d{{1,3}}\b
      | (?: (?<=\d.)\p{{Thai}}{{1,10}} | \p{{Thai}}{{0,6}}กล่าว ) (?:[ ]|$) )""",
    regex.VERBOSE,
)
_SEQUEL = regex.compile(_SEQUELS)
_THAI = regex.compile(r"\p{Thai}")


def sentence_unit(sentence: str) -> Unit:
    mark = _LAST_MARK.match(sentence[-20:])
    return Unit(sentence, Ending[str(mark.lastgroup)] if mark else Ending.NOTHING)


def cut_paragraphs(paragraphs: Sequence[str], language: Language) -> list[Unit]:
    """Cuts normalised paragraphs into units."""
    return [unit for paragraph in paragraphs for unit in _cut(paragraph, language)]


def _sentences(paragraph: str, language: Language) -> Iterator[str]:
    """Cuts a paragraph into sentences, also inside quotations, which the splitter keeps whole.
    The alignment can undo a cut too many."""
    for sentence in split_sentences(paragraph, language):
        yield from _QUOTED_BREAK.split(sentence)


def _cut(paragraph: str, language: Language) -> Iterator[Unit]:
    is_thai, end = language.code == "th", 0
    for sentence in _sentences(paragraph, language):
        start = 0
        for space in _THAI_SPACE.finditer(sentence) if is_thai else ():
            before, start = sentence[start : space.start()], space.end()
            ending = _kind_of_space(before, space[0], sentence[start : start + 20])
            yield Unit(_whole(before), ending, space=_whole(space[0]))
        last = _whole(sentence[start:])
        ending = sentence_unit(last).ending
        end = paragraph.index(sentence, end) + len(sentence)
        gap = " " * paragraph.startswith(" ", end)
        if end == len(paragraph):
            needs_space = is_thai or ending == Ending.NOTHING
            yield Unit(last, ending, True, " " if needs_space else language.sentence_separator)
        elif is_thai and ending in (Ending.STOP, Ending.NOTHING) and not last.endswith("."):
            yield Unit(last, Ending.SPACE_AT_LIKELY_END, space=gap)
        else:
            yield Unit(last, ending, space=gap)


def join_units(units: Sequence[Unit]) -> str:
    return "".join(unit.text + unit.space for unit in units).strip()


def _whole(text: str) -> str:
    return text.replace(POSSIBLE_SPACE, "")


def _kind_of_space(before: str, space: str, after: str) -> Ending:
    if space == POSSIBLE_SPACE or _SEQUEL.match(after):
        return Ending.SPACE_BEFORE_SEQUEL
    is_thai = _THAI.match(before[-1:]) and _THAI.search(after[:2])
    return Ending.SPACE if is_thai else Ending.SPACE_BY_NAME
