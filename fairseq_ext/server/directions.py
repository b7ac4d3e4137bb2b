"""The directions that a server translates in, each with its memory and glossary."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

from fairseq_ext.errors import InputError
from fairseq_ext.quality.estimators import describe
from fairseq_ext.storage import check_folder
from fairseq_ext.text.languages import Language, get_language
from fairseq_ext.translation.memory import Memory
from fairseq_ext.translation.memory.corrections import Corrections, companion
from fairseq_ext.translation.pairs import read_pairs
from fairseq_ext.translation.translator import Translator

Pair = tuple[Language, Language]


@dataclass(frozen=True, eq=False)
class Direction:
    """A translator and the file that takes its corrections."""

    translator: Translator
    corrections: Corrections | None = None
    _correcting: Lock = field(default_factory=Lock)

    @property
    def source(self) -> Language:
        return self.translator.languages[0]

    @property
    def target(self) -> Language:
        return self.translator.languages[1]

    def translate(self, lines: list[str]) -> list[str]:
        return self.translator.translate(lines)

    def review(self, lines: list[str]) -> list[dict[str, Any]]:
        """Review lines, and give each sentence its own `origin` and `matches`."""
        memory = self.translator.memory
        reviews: list[dict[str, Any]] = list(map(dict, self.translator.review(lines)))
        for line in reviews:
            for sentence in line["sentences"]:
                sentence.update(origin=line["origin"], matches=line["matches"])
                if memory is None or len(line["sentences"]) == 1:
                    continue
                if memory.find(sentence["source"]) == sentence["translation"]:
                    sentence.update(origin="memory", matches=[])
                else:
                    sentence.update(matches=memory.near([sentence["source"]])[0])
        return reviews

    def correct(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Store each pair on disk, and only then use it."""
        assert self.corrections and self.translator.memory is not None
        with self._correcting:  # so that the file and the memory agree on which is the latest
            for pair in pairs:
                self.corrections.add(*pair)
                self.translator.memory.add(*pair)


def load_directions(
    models: Sequence[Path],
    memories: Sequence[Path] = (),
    glossaries: Sequence[Path] = (),
    quality: Path | None = None,
    encoding: str = "utf-8",
) -> list[Direction]:
    """Load every direction of every model, and give each the files that are in its languages."""
    folders: dict[tuple[str, str], Path] = {}
    for folder in models:
        kind = check_folder(folder, "model").model
        for tags in kind.directions if kind else ():
            if tags in folders:
                raise InputError(f"{folders[tags]} and {folder} both translate {' to '.join(tags)}")
            folders[tags] = folder
    pairs = [(get_language(source), get_language(target)) for source, target in folders]

    # Only the last memory may be new, so that a mistyped name among the others is noticed.
    new = [path for path in memories[-1:] if _is_new(path)]
    readers = {p: pairs[:1] if p in new else _readers(p, pairs, encoding) for p in memories}
    for path in glossaries:
        suits_all = all(_only_keeps_names(path, pair, encoding) for pair in pairs)
        readers[path] = pairs if suits_all else _readers(path, pairs, encoding)
    estimated = _estimated(quality, pairs) if quality else []

    directions = []
    for pair, folder in zip(pairs, folders.values(), strict=True):
        # A memory in other languages may still have corrections for this direction beside it.
        used = [p for p in memories if pair in readers[p] or companion(p, *pair).is_file()]
        home = (new or used or memories)[-1:]
        corrections = Corrections(home[0], *pair, encoding) if home else None
        translator = Translator.load(
            folder,
            source=pair[0].tag,
            target=pair[1].tag,
            memory=[path if pair in readers[path] else companion(path, *pair) for path in used],
            glossary=[path for path in glossaries if pair in readers[path]],
            quality=quality if pair in estimated else None,
            encoding=encoding,
        )
        if corrections and translator.memory is None:
            translator.memory = Memory([], [], *pair)
        translator.review(["a"])  # Loads what the first request would otherwise wait for.
        directions.append(Direction(translator, corrections))
    return directions


def _is_new(memory: Path) -> bool:
    if memory.is_file():
        return memory.suffix.lower() == ".tsv" and not memory.stat().st_size
    if memory.suffix.lower() == ".tsv":
        return True
    if memory.exists() or any(
        path.name.startswith(memory.name) for path in memory.parent.glob("*")
    ):
        return False  # the prefix of two files, or something that its reader will explain
    raise InputError(f"{memory} doesn't exist. To start a new memory, end its name in .tsv")


def _readers(path: Path, pairs: list[Pair], encoding: str) -> list[Pair]:
    """List the directions whose two languages the file holds."""
    if len(pairs) == 1:
        return pairs
    readers, reasons = [], []
    for source, target in pairs:
        try:
            read_pairs(path, source, target, encoding)
            readers.append((source, target))
        except InputError as error:
            reasons.append(f"as {source.tag} to {target.tag}: {error}")
    if not readers:
        raise InputError(f"no model can use {path}; " + "; ".join(reasons))
    return readers


def _only_keeps_names(glossary: Path, pair: Pair, encoding: str) -> bool:
    """Whether every term stays as it is, as brands do. Such a list suits any direction."""
    try:
        sources, targets = read_pairs(glossary, *pair, encoding, check=False)
    except InputError:
        return False
    return sources == targets


def _estimated(quality: Path, pairs: list[Pair]) -> list[Pair]:
    """List the directions that the estimator is for."""
    if len(pairs) == 1:
        return pairs
    estimator = describe(quality)
    source, target = map(get_language, (estimator.source_lang, estimator.target_lang))
    if found := [pair for pair in pairs if pair[0].matches(source) and pair[1].matches(target)]:
        return found
    raise InputError(f"{quality} is for {source.tag} to {target.tag}, which no model translates")
