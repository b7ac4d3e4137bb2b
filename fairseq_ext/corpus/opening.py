"""Opens the corpora for a data folder, settles their scripts, and shows what will be read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from fairseq_ext.corpus.settings import Settings
from fairseq_ext.errors import InputError
from fairseq_ext.formats.corpora.base import Part, Request
from fairseq_ext.formats.parallel import check_languages, open_corpus
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.languages import get_language
from fairseq_ext.text.languages.uyghur_scripts import in_script_of, uyghur_scripts

Corpora = dict[str, list[Part]]  # by split

_LINES_FOR_SCRIPT = 50_000  # of each corpus
_SHOWN_PAIRS, _SHOWN_CHARACTERS = 3, 45
_MONGOLIAN = [get_language("mn-Cyrl"), get_language("mn-Mong")]


def open_corpora(
    inputs: Mapping[str, Sequence[Path]], settings: Settings
) -> tuple[Corpora, Settings]:
    """Return each split's corpora, and the settings with the scripts that the text is in."""
    tags = settings.source.lang, settings.target.lang
    _require_two_languages(settings)
    encodings = settings.encoding, settings.target_encoding or settings.encoding
    own, made = Request(tags, encodings, settings.columns), Request(tags)
    corpora = {
        split: [
            part
            for path in paths
            for part in open_corpus(path, made if split == "synthetic" else own)
        ]
        for split, paths in inputs.items()
    }
    if not settings.model:
        same_code = settings.source.language.code == settings.target.language.code
        source, target = (
            _name_script(replace(rules, script_in_names=same_code), _side(corpora["train"], side))
            for side, rules in enumerate(settings.sides)
        )
        settings = replace(settings, source=source, target=target)
    for part in (part for parts in corpora.values() for part in parts if not part.set_aside):
        sources, targets = (
            in_script_of(rules.language, lines)
            for rules, lines in zip(settings.sides, part.examples, strict=True)
        )
        check_languages(
            sources, targets, settings.source.language, settings.target.language, part.sides
        )
    return corpora, settings


def preview(corpora: Corpora, settings: Settings) -> Iterator[str]:
    """Yield lines that say where each side was found, with a few pairs."""
    source, target = (rules.language for rules in settings.sides)
    for split, parts in corpora.items():
        for part in parts:
            if part.set_aside:
                yield f"--{split}: left out {part.name}, which is not {source.tag} and {target.tag}"
                continue
            yield f"--{split}: {source.tag} from {part.sides[0]}, {target.tag} from {part.sides[1]}"
            pairs = list(zip(*part.examples, strict=True))
            for pair in pairs[:: -(-len(pairs) // _SHOWN_PAIRS)]:
                texts = source.normalize(pair[0]), target.normalize(pair[1])
                yield "    " + "  →  ".join(map(_shorten, texts))


def _shorten(line: str) -> str:
    return line if len(line) <= _SHOWN_CHARACTERS else f"{line[: _SHOWN_CHARACTERS - 1]}…"


def _require_two_languages(settings: Settings) -> None:
    source, target = (rules.language for rules in settings.sides)
    if source.matches(target):
        raise InputError(
            f"the source and target languages are both {source.code}; for two scripts of one "
            "language, name both, as in mn-Mong and mn-Cyrl"
        )


def _side(parts: list[Part], side: int) -> Iterator[list[str]]:
    for part in parts:
        entries = islice(part.entries(), _LINES_FOR_SCRIPT)
        yield [(entry.source, entry.target)[side] for entry in entries if not entry.skipped]


def _name_script(rules: Rules, texts: Iterator[list[str]]) -> Rules:
    """Give Mongolian the script that most lines are in, and Uyghur too unless that is Arabic."""
    language = rules.language
    find = {"mn": _mongolian_scripts, "ug": uyghur_scripts}.get(language.code)
    if language.script or not find:
        return rules
    scripts = Counter(script for lines in texts for script in find(lines) if script)
    for script, _ in scripts.most_common(1):
        if script != "Arab" or rules.script_in_names:
            return replace(rules, lang=f"{language.code}-{script}")
    return rules


def _mongolian_scripts(lines: list[str]) -> list[str | None]:
    """Return the scripts that each line may be in."""
    return [kind.script for line in lines for kind in _MONGOLIAN if not kind.is_wrong_script(line)]
