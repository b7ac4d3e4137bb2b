"""Finds the two sides among columns, keys or files: by their names, or by what they hold."""

import re
from collections.abc import Sequence
from heapq import nlargest
from itertools import permutations

from fairseq_ext.errors import InputError
from fairseq_ext.formats.corpora.base import Request
from fairseq_ext.text.languages import Language, canonical_code, get_language

Places = tuple[int, int]  # of the source and the target

_SOURCE_NAMES = ["text", "sentence", "source", "src", "input", "sentence1", "msgid", "原文"]
_TARGET_NAMES = ["target", "tgt", "trg", "translation", "output", "sentence2", "msgstr", "译文"]
_NOT_THE_NAME = re.compile(
    r"(?<=.)[ _-]?(text|sentence|string|segment)s?$|^(text|sentence|src|tgt)[ _-]|[(（].*[)）]"
    r"|^(ภาษา|简体|繁体|simplified |traditional )| (хэл|simplified|traditional)$"
)
_OTHER_NAMES = {"จีน": "zh", "хятад": "zh", "خەنزۇچە": "zh", "อังกฤษ": "en", "англи": "en"}
# A language, then perhaps a script and a region; `en_id` is an identifier, not Indonesia's English.
_LANGUAGE_NAME = re.compile(r"[^-_]+([-_](han[st]|latn|cyrl|arab|mong|thai))?([-_](?!id)[a-z]{2})?")
_TRADITIONAL_CHINESE = re.compile(r"-(hant|tw|hk|mo)\b")
_IMPLIED_SCRIPTS = {"mn-cn": "mn-mong", "mn-mn": "mn-cyrl"}
_LONGEST_NAME = 100
_LABEL = re.compile(r"|[\w.:/-]*\d[\w.:/ -]{0,9}|https?://\S+|CC-BY .*", re.ASCII)


def is_label(cell: str) -> bool:
    """Whether a cell is empty, a number or id, a link, or Tatoeba's attribution."""
    return _LABEL.fullmatch(cell.strip()) is not None


def tag_fit(name: str, wanted: str) -> int:
    """Rank how closely `name` spells the language tag `wanted`. 0 is another language or script."""
    if canonical_code(name) != canonical_code(wanted):
        return 0
    tags = [tag.strip().lower().replace("_", "-") for tag in (name, wanted)]
    scripts = {get_language(_IMPLIED_SCRIPTS.get(tag, tag)).script for tag in tags}
    if len(scripts - {None}) > 1:
        return 0
    traditional = {bool(_TRADITIONAL_CHINESE.search(tag)) for tag in tags}
    same_subtags = "-" in tags[1] and tags[0].split("-")[1:] == tags[1].split("-")[1:]
    return 1 + (len(scripts) == 1) + (len(traditional) == 1) + same_subtags


def closest(
    fits: Sequence[Sequence[float]], names: Sequence[str], request: Request
) -> Places | None:
    """Choose two different names, given each one's fit as the source and as the target.

    Raises if the choice is a toss-up, as between `mn-Mong` and `mn-Cyrl` for `mn`.
    """
    sources, targets = ([n for n, fit in enumerate(side) if fit] for side in fits)
    totals = {(a, b): fits[0][a] + fits[1][b] for a in sources for b in targets if a != b}
    best = [places for places, total in totals.items() if total == max(totals.values())]
    for side, tag in enumerate(request.tags):
        rivals = sorted({names[places[side]] for places in best})
        if len(rivals) > 1:
            raise InputError(f"{rivals[0]} and {rivals[1]} could both be the {tag} side")
    return best[0] if best else None


def by_name(names: Sequence[str], request: Request, place: str) -> Places | None:
    """Find the names that the user gave; or else the languages; or else "source" and "target"."""
    names = [name.strip()[:_LONGEST_NAME].lower() for name in names]
    if request.columns:
        first, second = (name.lower() for name in request.columns)
        return (names.index(first), names.index(second)) if {first, second} <= {*names} else None
    bare = [_NOT_THE_NAME.sub("", name).strip() for name in names]
    tags = [_OTHER_NAMES.get(name, name) if _LANGUAGE_NAME.fullmatch(name) else "" for name in bare]
    try:
        if places := closest(
            [[tag_fit(t, own) for t in tags] for own in request.tags], names, request
        ):
            return places
    except InputError as error:
        raise InputError(f"{place}: {error}; choose with a fuller tag, or --columns") from None
    sources = [bare.index(name) for name in _SOURCE_NAMES if name in bare]
    targets = [bare.index(name) for name in _TARGET_NAMES if name in bare]
    return (sources[0], targets[0]) if sources and targets else None


def by_number(request: Request) -> Places | None:
    """Return the user's columns if they are numbers from 1, or a spreadsheet's letters."""
    if not request.columns or not all(
        re.fullmatch("[1-9][0-9]{0,3}|[A-Z]", c) for c in request.columns
    ):
        return None
    first, second = (int(c) - 1 if c.isdigit() else ord(c) - ord("A") for c in request.columns)
    return first, second


def by_content(
    rows: list[list[str]], width: int, source: Language, target: Language
) -> Places | None:
    """Find the two columns that read best as the two languages, unless others read as well."""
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
