"""Aligns documents in files, and gives the result as a corpus or as links between lines."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from fairseq_ext.alignment.folders import MARKED_UP
from fairseq_ext.alignment.lattice import Link
from fairseq_ext.alignment.paragraphs import find_paragraphs
from fairseq_ext.alignment.sentences import Alignment, Documents, align_documents
from fairseq_ext.alignment.sides import Encoder
from fairseq_ext.alignment.units import Unit, cut_paragraphs, join_units, sentence_unit
from fairseq_ext.errors import InputError, counted
from fairseq_ext.formats.corpora.checks import check_languages
from fairseq_ext.formats.documents.reading import load_document
from fairseq_ext.formats.lines import check_size, format_suffix, is_gzip, read_lines
from fairseq_ext.text.languages import Language
from fairseq_ext.text.sentences import has_words

Paths = tuple[Path, Path]

MAX_DOCUMENT_BYTES, MAX_UNITS = 50_000_000, 200_000
#: Documents share a lexicon, and are in memory together, until they have so many units.
_BATCH_UNITS = 20_000
_MOST_MERGED = 3
_UNREADABLE = {
    *(".pdf", ".doc", ".odt", ".rtf", ".epub", ".ass", ".ssa", ".xml", ".json", ".jsonl"),
    *(".po", ".pot", ".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff", ".tmx"),
}


@dataclass
class Report:
    documents: int = 0
    pairs: int = 0
    #: Pairs left out because their probability was too low.
    doubtful: int = 0
    #: For each side, its characters, and those of them that are in pairs.
    characters: list[int] = field(default_factory=lambda: [0, 0])
    paired: list[int] = field(default_factory=lambda: [0, 0])


@dataclass
class Aligner:
    languages: tuple[Language, Language]
    encodings: tuple[str, str]
    #: Is called once the first documents have been read, since loading takes seconds.
    load_encoder: Callable[[], Encoder | None]
    warn: Callable[[str], None]

    def links(self, paths: Paths) -> list[str]:
        """Aligns files with a sentence on each line, giving beads such as `[7,8]:[7]`. Lines are
        counted from 0, and blank ones are counted but not linked."""
        numbers, units = [], []
        for n, language in enumerate(self.languages):
            lines = map(language.normalize, self._read_lines(paths[n], n))
            filled = {number: line for number, line in enumerate(lines) if line}
            numbers.append(list(filled))
            units.append(list(map(sentence_unit, filled.values())))
        documents = self._checked(paths, units[0], units[1])
        [alignment] = self._align([documents])
        if not alignment.is_translation():
            self.warn(_unrelated(paths))
        return [
            ":".join(
                f"[{','.join(str(numbers[n][unit]) for unit in span)}]"
                for n, span in enumerate((link.source, link.target))
            )
            for link in alignment.links
        ]

    def pairs(
        self, files: Sequence[Paths], least_probability: float, report: Report
    ) -> Iterator[tuple[str, str]]:
        """The sentences that translate each other. Of several documents, one that can't be used
        is passed over with a warning."""

        def refuse(error: InputError) -> None:
            if len(files) == 1:
                raise error
            self.warn(f"{error}; passed over")

        for batch in self._batches(files, refuse):
            alignments = self._align(list(batch.values()))
            for (paths, documents), alignment in zip(batch.items(), alignments, strict=True):
                if alignment.is_translation():
                    yield from _pairs_of(documents, alignment, least_probability, report)
                else:
                    refuse(InputError(_unrelated(paths)))
        if not report.pairs:
            raise InputError("found no sentences that translate each other")

    def _batches(
        self, files: Sequence[Paths], refuse: Callable[[InputError], None]
    ) -> Iterator[dict[Paths, Documents]]:
        batch: dict[Paths, Documents] = {}
        size = 0
        for paths in files:
            try:
                batch[paths] = self._checked(
                    paths, *(self._read_units(paths[n], n) for n in (0, 1))
                )
            except InputError as error:
                refuse(error)
                continue
            except OSError as error:
                refuse(InputError(f"{error.filename}: {error.strerror}"))
                continue
            size += sum(map(len, batch[paths]))
            if size >= _BATCH_UNITS:
                yield batch
                batch, size = {}, 0
        if batch:
            yield batch

    def _align(self, documents: Sequence[Documents]) -> list[Alignment]:
        encoder = self.load_encoder()
        alignments = align_documents(documents, self.languages, encoder)
        if encoder and not alignments[0].uses_vectors:
            self.warn("the encoder finds nothing in common, so only lengths and words were used")
        return alignments

    def _read_lines(self, path: Path, side: int) -> list[str]:
        if (suffix := format_suffix(path)) in _UNREADABLE:
            raise InputError(f"{path}: can't read {suffix} files; save it as text or .docx")
        if suffix in MARKED_UP and is_gzip(path):
            raise InputError(f"{path}: only plain text may be gzipped; unpack it")
        if path.suffix.lower() in MARKED_UP:
            raise InputError(f"{path}: --links takes plain text, with a sentence on each line")
        check_size(path, MAX_DOCUMENT_BYTES)
        return read_lines(path, self.encodings[side])

    def _read_units(self, path: Path, side: int) -> list[Unit]:
        language = self.languages[side]
        if path.suffix.lower() in MARKED_UP:
            document = load_document(path, (language, language), self.encodings[side])
            paragraphs = list(filter(None, map(language.normalize, document.paragraphs())))
        else:
            paragraphs = find_paragraphs(self._read_lines(path, side), language)
        return cut_paragraphs(paragraphs, language)

    def _checked(self, paths: Paths, source: list[Unit], target: list[Unit]) -> Documents:
        for path, units in zip(paths, (source, target), strict=True):
            if len(units) > MAX_UNITS:
                raise InputError(f"{path} has over {counted(MAX_UNITS, 'sentence')}; divide it")
        first, second = ([unit.text for unit in units] for units in (source, target))
        check_languages(first, second, *self.languages, (str(paths[0]), str(paths[1])))
        return source, target


def _unrelated(paths: Paths) -> str:
    return f"{paths[0]} and {paths[1]} don't read as translations of each other"


def _pairs_of(
    documents: Documents, alignment: Alignment, least_probability: float, report: Report
) -> Iterator[tuple[str, str]]:
    report.documents += 1
    for link in _between_sure_cuts(alignment.links):
        spans = link.source, link.target
        units = [side[span.start : span.stop] for side, span in zip(documents, spans, strict=True)]
        source, target = map(join_units, units)
        is_pair = has_words(source) and has_words(target)
        is_kept = is_pair and link.probability >= least_probability
        for n, text in enumerate((source, target)):
            report.characters[n] += len(text)
            report.paired[n] += len(text) * is_kept
        report.pairs += is_kept
        report.doubtful += is_pair and not is_kept
        if is_kept:
            yield source, target


def _between_sure_cuts(links: Sequence[Link]) -> Iterator[Link]:
    """Merges pairs if the cut between them is doubtful. For a corpus a pair need not be the
    smallest, so its probability becomes that of its weakest point: a cut, or a sentence."""
    run: list[Link] = []
    before = 1.0
    for link, following in pairwise([*links, Link(range(0), range(0), 0)]):
        run.append(link)
        are_pairs = all([link.source, link.target, following.source, following.target])
        if are_pairs and link.cut < 0.5 and len(run) < _MOST_MERGED:
            continue
        source = range(run[0].source.start, link.source.stop)
        target = range(run[0].target.start, link.target.stop)
        yield Link(source, target, min(before, link.cut, *(each.translated for each in run)))
        run, before = [], link.cut
