"""Chooses one of a model's directions."""

from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.text.languages import get_language

Direction = tuple[str, str]


def choose_direction(
    folder: Path, directions: list[Direction], source: str | None, target: str | None
) -> Direction:
    """Return the one direction that fits the languages given, which may be none."""

    def fits(given: str | None, own: str) -> bool:
        return given is None or get_language(given).matches(get_language(own))

    fitting = [pair for pair in directions if all(map(fits, (source, target), pair, strict=True))]
    if len(fitting) != 1:
        offered = ", ".join(map(" to ".join, directions))
        advice = "; choose one with -s and -t" if fitting else ""
        raise InputError(f"{folder} translates {offered}{advice}")
    return fitting[0]
