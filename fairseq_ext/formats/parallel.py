"""Parallel text in any of the forms that `--train`, `--valid` and `--test` take."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import find_file, read_aligned, read_lines
from fairseq_ext.formats.tables import read_columns, sample
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.languages import Language, canonical_code


@dataclass
class Corpus:
    sources: list[str]
    targets: list[str]
    #: Rows of the file that were not pairs at all, by reason.
    skipped: Counter[str] = field(default_factory=Counter)


def read_corpus(path: Path, source: Language, target: Language, encoding: str = "utf-8") -> Corpus:
    """Read one file that holds both sides, or the two files that have `path` as their prefix."""
    if path.is_file():
        names = f"the source column of {path}", f"the target column of {path}"
        corpus = Corpus(*read_columns(path, source, target, encoding))
    else:
        first, second = _find_side(path, source), _find_side(path, target)
        names = str(first), str(second)
        sources, targets = read_aligned([first, second], encoding)
        corpus = Corpus(sources, targets)
    check_languages(corpus.sources, corpus.targets, source, target, names)
    return corpus


def corpus_files(path: Path, source: Language, target: Language) -> list[Path]:
    """The files that `read_corpus` reads: `path` itself, or the source's and the target's."""
    return [path] if path.is_file() else [_find_side(path, source), _find_side(path, target)]


def locate(sentence: str, corpora: Sequence[Path], rules: Rules, encoding: str) -> str:
    """For a message: the file and line that a normalised sentence came from."""
    places = []
    for corpus in corpora:
        path = corpus if corpus.is_file() else _find_side(corpus, rules.language)
        for number, line in enumerate(map(rules.normalize, read_lines(path, encoding)), 1):
            if sentence in line:
                places.append((len(line), f"{path}:{number}"))
    return min(places, key=lambda place: place[0])[1] if places else repr(sentence)


def _find_side(prefix: Path, language: Language) -> Path:
    if not (path := find_file(prefix, language.code, canonical_code)).is_file():
        raise InputError(f"found neither a file {prefix} nor a file {path}")
    return path


def check_order(
    sources: list[str],
    targets: list[str],
    source: Language,
    target: Language,
    names: tuple[str, str],
) -> None:
    first, second = sample(sources), sample(targets)
    as_given = source.likeness(first) + target.likeness(second)
    exchanged = source.likeness(second) + target.likeness(first)
    if exchanged > as_given + 0.5:
        raise InputError(
            f"the sides look swapped: {names[0]} reads as {target.code} "
            f"and {names[1]} as {source.code}"
        )


def check_languages(
    sources: list[str],
    targets: list[str],
    source: Language,
    target: Language,
    names: tuple[str, str],
) -> None:
    for name, lines in zip(names, (sources, targets), strict=True):
        if not any(map(str.strip, lines)):
            raise InputError(f"{name} holds no text")
    check_order(sources, targets, source, target, names)
    first, second = sample(sources), sample(targets)
    variety = len(set(first)), len(set(second))
    if min(variety) * 20 < max(variety):
        raise InputError(
            f"{names[variety.index(min(variety))]} repeats a few labels, not sentences"
        )
    for name, lines, language in zip(names, (first, second), (source, target), strict=True):
        if sum(map(language.is_wrong_script, lines)) > 0.8 * len(lines):
            raise InputError(
                f"{name} is not in {' or '.join(language.scripts)} script, as {language.code} is. "
                f"Check --encoding, or name the script, as in {language.code}-Latn"
            )
