"""Takes the access key out of a menu's or a button's label, and gives it to the translation.

Toolkits mark the key with `_`, `&` or `~`: in a word, as in `E&xit`, or after a label that lacks
the letter, as in `退出(&X)`.
"""

from dataclasses import dataclass
from typing import Self

import regex

from fairseq_ext.text.spans import find_spans

_MOST_CHARACTERS, _MOST_WORDS = 50, 6
_MARK = regex.compile(r"[_&~]")
_ENDING = r"\s*(?:[:：…]|\.{3})?\s*"
_APPENDED = regex.compile(rf" ?[(（](?P<mark>[_&~])(?P<key>[A-Z0-9])[)）](?={_ENDING}$)")
# `ai_flags` is a name in a program, and `~a` a placeholder.
_IN_WORD = regex.compile(
    r"""(?<![^\s(-])
        (?: (?P<mark>[_&~]) (?P<key>\p{Lu}|\p{Ll}(?=\p{Ll})) (?:\p{Ll}*|K)
          | (?:\p{Lu}\p{Ll}*|\p{Ll}{1,2}(?!_)) (?P<mark>[_&~]) (?P<key>\p{Ll}) \p{Ll}* )
        (?=[\s:…)-]|\.{3}|$)
      | (?<=^|[\ เแโใไ]) (?P<mark>_) (?P<key>\p{Thai})""",
    regex.VERBOSE,
)
# Two words with a mark between them, such as `End_date` or `Rock&roll`.
_COMPOUND = regex.compile(r"(?:\p{L}{3}|\bIs)_\p{Ll}{2}|\p{L}{4}&\p{L}{4}")
_LABEL = regex.compile(rf"\s*[_&~]?[\p{{Lu}}\p{{Thai}}][\p{{L}}\p{{M}}\d _&~()'’/-]*{_ENDING}")
_END = regex.compile(rf"(?={_ENDING}$)")


@dataclass(frozen=True)
class AccessKey:
    line: str
    #: The line without its key.
    label: str
    mark: str
    key: str

    @classmethod
    def find(cls, line: str) -> Self | None:
        """Return the key of a line that is a label with one mark, and not just like `R&D`."""
        if len(line) > _MOST_CHARACTERS or len(_MARK.findall(line)) != 1:
            return None
        if not line.isascii() and (found := _APPENDED.search(line)):
            start, end = found.span()
        elif _is_label(line) and (found := _IN_WORD.search(line)):
            start, end = found.span("mark")
        else:
            return None
        return cls(line, line[:start] + line[end:], found["mark"], found["key"])

    def added_to(self, translation: str) -> str:
        """Mark the key's letter in a translation, or else add it in brackets."""
        if translation == self.label:
            return self.line
        spans = find_spans(translation)
        for place, letter in enumerate(translation):
            is_copied = any(span.start <= place < span.end for span in spans)
            if letter.lower() == self.key.lower() and not is_copied:
                return translation[:place] + self.mark + translation[place:]
        return _END.sub(f"({self.mark}{self.key.upper()})", translation, count=1)


def _is_label(line: str) -> bool:
    is_short = len(line.split()) <= _MOST_WORDS
    return is_short and _LABEL.fullmatch(line) is not None and not _COMPOUND.search(line)
