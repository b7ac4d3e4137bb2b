"""Finds which files of two folders are translations of each other, by their names."""

import re
from dataclasses import dataclass
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.text.languages import Language, canonical_code

#: Any other file is read as plain text.
MARKED_UP = ".docx", ".html", ".htm", ".xhtml", ".md", ".markdown", ".srt", ".vtt"

_SUFFIX = re.compile(rf"({'|'.join(map(re.escape, [*MARKED_UP, '.txt']))})?(\.gz)?$")
_SUBTAG = re.compile("han[st]|latn|cyrl|arab|mong|cn|tw|hk|th|mn|us|gb")


@dataclass(frozen=True)
class Files:
    pairs: list[tuple[Path, Path]]
    #: Files that have no partner in the other folder.
    alone: list[Path]


def pair_files(source: Path, target: Path, languages: tuple[Language, Language]) -> Files:
    """Two files are a pair. In two folders, files pair up if their paths are the same but for
    letter case, the format's suffix and the language's name. One folder may hold both sides."""
    for path in (source, target):
        path.stat()  # Raises if it is missing.
    if source.is_dir() != target.is_dir():
        raise InputError(f"give two files or two folders, not {source} and {target}")
    is_shared = source.samefile(target)
    if not source.is_dir():
        if is_shared:
            raise InputError(f"{source} is given as both the source and the target")
        return Files([(source, target)], [])
    first = _by_name(source, languages, is_shared)
    second = _by_name(target, languages[::-1], is_shared)
    pairs = [(path, second[name]) for name, path in first.items() if name in second]
    if not pairs:
        example = " and ".join(f"report.{language.code}.txt" for language in languages)
        raise InputError(
            f"no file in {source} has a partner in {target}; name them alike, as in {example}"
        )
    alone = [(first | second)[name] for name in first.keys() ^ second.keys()]
    return Files(pairs, sorted(alone))


def check_outside(out: Path, source: Path, target: Path) -> None:
    """Raise if `out` is inside a folder of input.

    Every file in a folder of one language is a document, so the output can't go there.
    """
    for folder in (source, target):
        if folder.resolve() in out.resolve().parents and not source.samefile(target):
            raise InputError(f"{out} is inside {folder}, whose files are input; write it elsewhere")


def _by_name(
    folder: Path, languages: tuple[Language, Language], is_shared: bool
) -> dict[tuple[str, ...], Path]:
    own, other = (language.code for language in languages)
    files: dict[tuple[str, ...], Path] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if not path.is_file() or any(part.startswith((".", "~$")) for part in relative.parts):
            continue
        words = re.split(r"[-_./ ()]+", _SUFFIX.sub("", relative.as_posix().lower()))
        codes = list(map(canonical_code, words))
        named = [code for code in codes if code in (own, other)]
        if is_shared and named[-1:] != [own]:
            continue
        after_language = [False, *(code in (own, other) for code in codes)]
        name = tuple(
            word
            for word, code, follows in zip(words, codes, after_language, strict=False)
            if word and code not in (own, other) and not (follows and _SUBTAG.fullmatch(word))
        )
        if name in files:
            raise InputError(f"{files[name]} and {path} could both be the same {own} document")
        files[name] = path
    return files
