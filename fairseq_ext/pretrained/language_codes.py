"""How each family of translators is told its languages: by codes, or by a prompt."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import langcodes

from fairseq_ext.text.codec import Rules

#: The spellings of a language code in NLLB, M2M100, Marian and MADLAD.
_NLLB, _M2M100 = re.compile("([a-z]{3}_[A-Z][a-z]{3})"), re.compile("__([a-z]{2,3})__")
_MARIAN, _MADLAD = re.compile(r">>(\w+)<<"), re.compile(r"<2(\w+)>")
CODE = re.compile("|".join(code.pattern for code in (_NLLB, _M2M100, _MARIAN, _MADLAD)))

_NEW_CODE = "__{}__"


class Prefixes(NamedTuple):
    """The pieces that begin a source and its translation. A code that the model lacks is new."""

    source: list[str]
    target: list[str]
    #: Whether the model was trained for this direction, as far as its files tell.
    is_known: bool


def find_prefixes(
    settings: Mapping[str, Any],
    pieces: Collection[str],
    split: Callable[[str], list[str]],
    source: Rules,
    target: Rules,
) -> Prefixes:
    """`settings` has the model's configuration and its tokeniser's, and `split` cuts a prompt."""
    if settings["model_type"] == "m2m_100":
        found = [
            _code(_NLLB, pieces, side) or _code(_M2M100, pieces, side) for side in (source, target)
        ]
        first, second = (
            code or _NEW_CODE.format(side.language.tag)
            for code, side in zip(found, (source, target), strict=True)
        )
        return Prefixes([first], [second], all(found))
    if settings["model_type"] == "marian":
        reads = _may_cover(settings.get("source_lang"), source)
        if not any(map(_MARIAN.fullmatch, pieces)):
            return Prefixes([], [], reads and _may_cover(settings.get("target_lang"), target))
        code = _code(_MARIAN, pieces, target)
        return Prefixes([code or f">>{target.language.tag}<<"], [], reads and bool(code))
    if code := _code(_MADLAD, pieces, target):
        return Prefixes(split(code) if code in split(code) else [code], [], True)
    task = f"translation_{source.language.code}_to_{target.language.code}"
    prompt = (settings.get("task_specific_params") or {}).get(task, {}).get("prefix", "")
    return Prefixes(split(prompt.strip()), [], bool(prompt))


def likely_script(side: Rules) -> str | None:
    """The ISO 15924 code of the script that the language's tag names or implies."""
    return _written(side)[1]


def _written(side: Rules) -> tuple[str, str | None]:
    subtags = re.split("[-_]", side.lang.strip())[1:]
    return _identify("-".join([side.language.code, *subtags]))


def _identify(tag: str) -> tuple[str, str | None]:
    """A language and its script: `("mn", "Cyrl")` for `khk_Cyrl` and for `mn`."""
    with suppress(ValueError):
        language = langcodes.Language.get(tag).prefer_macrolanguage()
        return str(language.language), language.maximize().script
    return tag, None


def _code(spelling: re.Pattern[str], pieces: Collection[str], side: Rules) -> str | None:
    """The code for this language and script. One that names the script is the surer."""
    wanted = _written(side)
    codes = filter(None, map(spelling.fullmatch, pieces))
    fitting = [code[0] for code in codes if _identify(code[1]) == wanted]
    return min(fitting, key=lambda code: (f"_{wanted[1]}" not in code, len(code)), default=None)


def _may_cover(name: str | None, side: Rules) -> bool:
    """Marian names a language, or a group such as `mul` whose members we can't list."""
    language = _identify(name or "mul")[0]
    return len(language) != 2 or language == _written(side)[0]
