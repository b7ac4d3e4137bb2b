"""`Translator`: a model folder, with a translation memory and a glossary if there are any."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Self

from fairseq_ext.errors import InputError
from fairseq_ext.storage import check_folder
from fairseq_ext.text.languages import Language, get_language
from fairseq_ext.translation.access_keys import AccessKey
from fairseq_ext.translation.assembly import Part, assemble
from fairseq_ext.translation.confidence import confidence
from fairseq_ext.translation.cutting import find_sentences
from fairseq_ext.translation.directions import choose_direction
from fairseq_ext.translation.engines import open_engine
from fairseq_ext.translation.engines.base import Engine, Search
from fairseq_ext.translation.glossary import Glossary
from fairseq_ext.translation.line import MARK, Item, Line
from fairseq_ext.translation.memory import Memory
from fairseq_ext.translation.path import TextPath
from fairseq_ext.translation.review import Flag, Review, SentenceReview, Term
from fairseq_ext.translation.sentence import Sentence

if TYPE_CHECKING:
    from fairseq_ext.quality.quality_estimator import QualityEstimator

PathLike = str | os.PathLike[str]


@dataclass
class _Job:
    """One line while it is translated."""

    raw: str
    line: Line
    #: What is translated without the model.
    remembered: list[Part] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    #: Whether a sentence is copied because the model knows none of its words.
    has_unread_sentence: bool = False
    #: If there is one, `raw` is the line without it.
    key: AccessKey | None = None

    def with_key(self, translation: str) -> str:
        return self.key.added_to(translation) if self.key else translation


class Translator:
    """Translates with a model folder from a recipe, `fairseq-ext export` or `fairseq-ext import`.

    >>> Translator.load("runs/demo/model").translate(["We do not want to write letters today."])
    ['我们今天不想写信。']
    """

    def __init__(
        self,
        engine: Engine,
        languages: tuple[Language, Language],
        memory: Memory | None = None,
        glossary: Glossary | None = None,
        estimator: QualityEstimator | None = None,
    ) -> None:
        self.languages, self.memory, self.glossary = languages, memory, glossary
        self._path = TextPath(engine, languages)
        self._estimator = estimator
        #: How many threads may call it at once.
        self.concurrency = 1 if estimator else engine.concurrency

    @classmethod
    def load(
        cls,
        path: PathLike,
        device: str | None = None,
        exact: bool = False,
        *,
        source: str | None = None,
        target: str | None = None,
        memory: Sequence[PathLike] = (),
        glossary: Sequence[PathLike] = (),
        quality: PathLike | None = None,
        encoding: str = "utf-8",
    ) -> Self:
        """Open a model folder. A Transformer runs in int8, unless `exact`.

        `device` is a torch device; by default a GPU if one works. `source` and `target` choose
        a direction if the model has several. `memory` and `glossary` list files of parallel text
        in `encoding`, and `quality` is an estimator's folder.
        """
        folder = Path(path)
        model = check_folder(folder, "model").model
        assert model
        direction = choose_direction(folder, model.directions, source, target)
        languages = get_language(direction[0]), get_language(direction[1])
        return cls(
            open_engine(model.engine, folder, direction, device, exact),
            languages,
            Memory.load(_paths(memory), *languages, encoding) if memory else None,
            Glossary.load(_paths(glossary), *languages, encoding) if glossary else None,
            _load_estimator(quality, device, folder, languages) if quality else None,
        )

    def translate(
        self, lines: Iterable[str], beam: int = 4, lenpen: float | None = None
    ) -> list[str]:
        """Return one translation for each line, in order.

        `lenpen` is by default the length penalty that the model was exported with.
        """
        jobs = self._run(lines, beam, lenpen)
        return [
            job.with_key(assemble(job.line, self._parts(job), self.languages[1])[0]) for job in jobs
        ]

    def review(
        self, lines: Iterable[str], beam: int = 4, lenpen: float | None = None
    ) -> list[Review]:
        """Translate, and say where each translation is from and how far to trust it."""
        reviews = list(map(self._review, self._run(lines, beam, lenpen)))
        if self.memory is not None:
            unmatched = [review for review in reviews if review["origin"] == "model"]
            matches = self.memory.near([review["source"] for review in unmatched])
            for review, near in zip(unmatched, matches, strict=True):
                review["matches"] = near
        if self._estimator:
            sources = [review["source"] for review in reviews]
            found = self._estimator.review(sources, [r["translation"] for r in reviews])
            for review, marked in zip(reviews, found, strict=True):
                review["quality"], review["check"] = marked["quality"], marked["check"]
        return reviews

    def _run(self, lines: Iterable[str], beam: int, lenpen: float | None) -> list[_Job]:
        if isinstance(lines, str):
            raise TypeError("give a list of lines, not one string")
        if beam < 1:
            raise InputError(f"the beam size must be at least 1, not {beam}")
        jobs = [self._plan(line.rstrip("\r\n")) for line in lines]
        self._path.translate([s for job in jobs for s in job.sentences], Search(beam, lenpen))
        return jobs

    def _plan(self, raw: str) -> _Job:
        if stored := self._recall(raw, 0, 1):
            return _Job(raw, Line.whole(stored.items[0]), [stored])
        if key := AccessKey.find(raw):
            return replace(self._plan(key.label), key=key)
        found = self.glossary.find(raw) if self.glossary is not None else ()
        line = Line.parse(raw, *self.languages, [(m.start, m.end, m.target) for m in found])
        job = _Job(raw, line)
        for start, end in find_sentences(line, self.languages[0]):
            stored = None
            if self.memory is not None and not line.has_tags_in(start, end):
                stored = self._recall(raw[slice(*line.raw_range(start, end))], start, end)
            if stored:
                job.remembered.append(stored)
            elif prepared := self._path.prepare(line, start, end):
                job.sentences += prepared
            else:
                job.has_unread_sentence = True
        return job

    def _recall(self, raw: str, start: int, end: int) -> Part | None:
        stored = self.memory.find(raw) if self.memory is not None else None
        return None if stored is None else Part(start, end, MARK, [Item("memory", raw, stored)])

    def _parts(self, job: _Job) -> list[Part]:
        translated = (self._path.finish(job.line, sentence) for sentence in job.sentences)
        return sorted([*job.remembered, *translated], key=attrgetter("start"))

    def _review(self, job: _Job) -> Review:
        parts = self._parts(job)
        translation, places = assemble(job.line, parts, self.languages[1])
        sentences = [
            SentenceReview(
                source=job.raw[slice(*job.line.raw_range(part.start, part.end))],
                translation=translation[start:end],
                confidence=part.confidence,
                flags=list(part.flags),
            )
            for part, (start, end) in zip(parts, places, strict=True)
        ]
        source, translation = job.key.line if job.key else job.raw, job.with_key(translation)
        if job.key and len(sentences) == 1:
            sentences[0]["source"], sentences[0]["translation"] = source, translation
        unread: list[Flag] = ["unknown_words"] if job.has_unread_sentence else []
        return Review(
            source=source,
            translation=translation,
            origin="model" if job.sentences else "memory" if parts else "copied",
            confidence=0.0 if unread else confidence(job.sentences),
            flags=list(dict.fromkeys([*unread, *(flag for part in parts for flag in part.flags)])),
            sentences=sentences,
            terms=[Term(source=term.raw, target=term.text) for term in job.line.terms],
            matches=[],
        )


def _paths(names: Sequence[PathLike]) -> list[Path]:
    return [Path(names)] if isinstance(names, str | os.PathLike) else list(map(Path, names))


def _load_estimator(
    path: PathLike, device: str | None, model: Path, languages: tuple[Language, Language]
) -> QualityEstimator:
    from fairseq_ext.quality.quality_estimator import QualityEstimator

    estimator = QualityEstimator.load(path, device)
    if not all(map(Language.matches, languages, estimator.languages, strict=True)):
        ours, theirs = (f"{a.tag} to {b.tag}" for a, b in (languages, estimator.languages))
        raise InputError(f"{model} translates {ours}, but {path} is for {theirs}")
    return estimator
