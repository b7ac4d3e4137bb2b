"""Chooses the pieces of a multilingual vocabulary that one direction can need."""

from collections.abc import Iterable
from itertools import islice

import regex

from fairseq_ext.pretrained.language_codes import likely_script
from fairseq_ext.pretrained.pieces import BYTE, WORD_START, is_text
from fairseq_ext.text.codec import Rules

#: Text in any script has English words and names in it, so this many ASCII pieces always stay.
_ASCII_PIECES = 12_000
#: The ISO 15924 codes that are not Unicode scripts.
_COMBINED = {
    "Hans": ["Han"],
    "Hant": ["Han"],
    "Jpan": ["Han", "Hiragana", "Katakana"],
    "Kore": ["Han", "Hangul"],
}


def written_in(*sides: Rules) -> regex.Pattern[str]:
    """A pattern for pieces with no letter or mark from outside these languages' scripts."""
    scripts = ["Common", "Inherited"]
    for side in sides:
        likely = likely_script(side) or "Latn"
        scripts += side.language.scripts or _COMBINED.get(likely, [likely])
    return regex.compile("[" + "".join(rf"\p{{Script={script}}}" for script in scripts) + "]+")


def cut_vocabulary(pieces: Iterable[str], source: Rules, target: Rules) -> list[str]:
    """Keep every piece in the two languages' scripts, in the model's order, commonest first.

    No corpus is consulted, so text in those scripts is cut exactly as before, whatever it says.
    """
    usable = [piece for piece in pieces if is_text(piece) and piece.split() == [piece]]
    plain = (piece for piece in usable if piece.removeprefix(WORD_START).isascii())
    common = set(islice(plain, _ASCII_PIECES))
    own, letter = written_in(source, target), regex.compile(r"▁?[\p{Latin}\p{Greek}]")
    return [
        piece
        for piece in usable
        if piece in common or any(kind.fullmatch(piece) for kind in (own, letter, BYTE))
    ]
