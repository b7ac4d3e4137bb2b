"""Which two columns of a table hold the two sides: by their names, or by what they hold."""

import re
from heapq import nlargest
from itertools import permutations

from fairseq_ext.text.languages import Language, canonical_code

Places = tuple[int, int]  # of the source and the target

_SOURCE_NAMES = ["text", "sentence", "source", "src", "input", "sentence1", "原文"]
_TARGET_NAMES = ["target", "tgt", "trg", "translation", "output", "sentence2", "译文"]
_NOT_THE_NAME = re.compile(r"(?<=.)[ _-]?(text|sentence)s?$|^(text|sentence|src|tgt)[ _-]|\(.*\)")
# A language, then perhaps a script and a region; `en_id` is an identifier, not Indonesia's English.
_LANGUAGE_NAME = re.compile(r"[^-_]+([-_](han[st]|latn|cyrl|arab|mong|thai))?([-_](?!id)[a-z]{2})?")
_LONGEST_NAME = 100
_LABEL = re.compile(r"|[\w.:/-]*\d[\w.:/ -]{0,9}|https?://\S+|CC-BY .*", re.ASCII)


def is_label(cell: str) -> bool:
    """Whether a cell is empty, a number or id, a link, or Tatoeba's attribution."""
    return _LABEL.fullmatch(cell.strip()) is not None


def by_name(names: list[str], source: Language, target: Language) -> Places | None:
    """By language if the names give both, else as source and target."""
    names = [_NOT_THE_NAME.sub("", name.strip()[:_LONGEST_NAME].lower()).strip() for name in names]
    codes = [canonical_code(name) if _LANGUAGE_NAME.fullmatch(name) else "" for name in names]
    if source.code in codes and target.code in codes:
        return codes.index(source.code), codes.index(target.code)
    sources = [names.index(name) for name in _SOURCE_NAMES if name in names]
    targets = [names.index(name) for name in _TARGET_NAMES if name in names]
    return (sources[0], targets[0]) if sources and targets else None


def by_content(
    rows: list[list[str]], width: int, source: Language, target: Language
) -> Places | None:
    """The two columns that read best as the two languages, unless others read as well."""
    likeness = {}
    for index in range(width):
        cells = [row[index] for row in rows if index < len(row)]
        is_constant = len(cells) > 2 and len(set(cells)) == 1
        if width == 2 or not (is_constant or sum(map(is_label, cells)) > 0.9 * len(cells)):
            likeness[index] = source.likeness(cells), target.likeness(cells)

    def fit(places: Places) -> float:
        """Unless the text says otherwise, the source comes first."""
        first, second = places
        return likeness[first][0] + likeness[second][1] + 0.2 * (first < second)

    ranked = nlargest(3, permutations(likeness, 2), key=fit)
    rivals = [places for places in ranked if set(places) != set(ranked[0])]
    if not ranked or (rivals and fit(ranked[0]) - fit(rivals[0]) < 0.25):
        return None
    return ranked[0]
