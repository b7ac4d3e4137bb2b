"""Recognises what other programs have done to a text: lost letters, font codes, word breaks."""

from functools import cache
from typing import NamedTuple

import regex

from fairseq_ext.text.languages import Language

_MENKSOFT = regex.compile("[\ue234-\ue34f]{2}")
_LETTER = regex.compile(r"\p{L}")
_CHINESE = r"\p{Han}\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f“”‘’…—·"


class _Unspaced(NamedTuple):
    #: A run of the language's letters, and the space after it if more of its writing follows.
    run: regex.Pattern[str]
    word_length: float  # the most that a sentence's words have on average
    added_space: regex.Pattern[str]  # one that a word segmenter may have put in


_UNSPACED = {
    "zh": _Unspaced(
        regex.compile(rf"(\p{{Han}}+)( (?=[{_CHINESE}]))?"),
        2.3,
        regex.compile(f"(?<=[{_CHINESE}]) | (?=[{_CHINESE}])"),
    ),
    "th": _Unspaced(
        regex.compile(r"(\p{Thai}+)( (?=\p{Thai}))?"),
        6.0,
        regex.compile(r"(?<=\p{Thai})(?<!ๆ) (?=\p{Thai})"),
    ),
}


def is_menksoft(line: str, language: Language) -> bool:
    """Whether Mongolian is written in the private-use glyph codes of Menksoft's fonts."""
    return language.code == "mn" and _MENKSOFT.search(line) is not None


def has_lost_letters(line: str, language: Language, doubtful: bool = False) -> bool:
    """Whether `?` or U+FFFD stands for letters, as after saving in an encoding that lacks them.

    With `doubtful`, a `?` between Chinese or Thai letters counts, though it may end a question.
    """
    if "\ufffd" in line:
        return True
    if "?" not in line or not language.scripts or "Latin" in language.scripts:
        return False
    if "??" in line and (not _LETTER.search(line) or language.is_wrong_script(line)):
        return True
    inside = _inside_word(language.scripts)
    return (doubtful or language.spaced) and inside.search(line) is not None


@cache
def _inside_word(scripts: tuple[str, ...]) -> regex.Pattern[str]:
    own = "".join(rf"\p{{Script={script}}}" for script in scripts)
    return regex.compile(rf"\?(?!\p{{Lu}})[{own}]")


def looks_segmented(line: str, language: Language) -> bool | None:
    """Whether a line of Chinese or Thai has been cut into words. None if it is too short to say."""
    if not (rules := _UNSPACED.get(language.code)):
        return None
    runs = rules.run.findall(line)
    letters, spaces = (sum(len(run[group]) for run in runs) for group in (0, 1))
    if letters < 2 * rules.word_length:
        return None
    return letters <= rules.word_length * len(runs) and spaces >= len(runs) / 2


def join_segmented(line: str, language: Language) -> str:
    """Remove the spaces that a word segmenter has put into a normalised line."""
    return _UNSPACED[language.code].added_space.sub("", line)
