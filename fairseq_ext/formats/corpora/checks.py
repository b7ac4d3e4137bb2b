"""Refuses two sides that are not text in their languages, and says what they are instead."""

from fairseq_ext.errors import InputError
from fairseq_ext.formats.corpora.columns import is_label
from fairseq_ext.formats.sampling import sample
from fairseq_ext.text.defects import has_lost_letters, is_menksoft
from fairseq_ext.text.languages import Language

_MOST_DAMAGED = 0.3  # A smaller share of damaged lines is dropped, line by line.


def check_order(
    sources: list[str],
    targets: list[str],
    source: Language,
    target: Language,
    names: tuple[str, str],
) -> None:
    """Raise if each side reads as the other's language. `names` says where the sides are."""
    first, second = sample(sources), sample(targets)
    as_given = source.likeness(first) + target.likeness(second)
    exchanged = source.likeness(second) + target.likeness(first)
    if exchanged > as_given + 0.5:
        raise InputError(
            f"the sides look swapped: {names[0]} reads as {target.tag} "
            f"and {names[1]} as {source.tag}"
        )


def check_languages(
    sources: list[str],
    targets: list[str],
    source: Language,
    target: Language,
    names: tuple[str, str],
) -> None:
    """Raise unless both sides are sentences in their languages. `names` says where they are."""
    sides = [sample(list(filter(str.strip, lines))) for lines in (sources, targets)]
    for name, lines, language in zip(names, sides, (source, target), strict=True):
        _check_text(name, lines, language)
    check_order(sources, targets, source, target, names)
    variety = [len(set(lines)) / len(lines) for lines in sides]
    if min(variety) * 20 < max(variety):
        raise InputError(
            f"{names[variety.index(min(variety))]} repeats a few labels, not sentences"
        )
    for name, lines, language in zip(names, sides, (source, target), strict=True):
        if sum(map(language.is_wrong_script, lines)) > 0.8 * len(lines):
            raise InputError(
                f"{name} is not in {' or '.join(language.scripts)} script, as {language.tag} is. "
                f"Check --encoding, or name the script, as in {language.code}-Latn"
            )


def _check_text(name: str, lines: list[str], language: Language) -> None:
    if not lines:
        raise InputError(f"{name} holds no text")
    if sum(is_label(line) and " " not in line.strip() for line in lines) > 0.9 * len(lines):
        raise InputError(f"{name} holds numbers or ids, such as {lines[-1]!r}, not {language.tag}")
    if sum(is_menksoft(line, language) for line in lines) > _MOST_DAMAGED * len(lines):
        raise InputError(
            f"{name} is Mongolian in Menksoft's private-use characters, which only its fonts can "
            "read; convert it to Unicode first"
        )
    lost = [line for line in lines if has_lost_letters(line, language, doubtful=True)]
    if len(lost) > _MOST_DAMAGED * len(lines):
        raise InputError(
            f"{name} has lost its letters, as in {lost[0][:40]!r}: it was saved in an encoding "
            "that lacks them. Save the original again as UTF-8, or give the spreadsheet itself"
        )
