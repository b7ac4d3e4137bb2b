"""Measures `fairseq-ext align`, with its default encoder and with none.

    python benchmarks/aligning.py DATA accuracy [--split valid]
    python benchmarks/aligning.py DATA scaling

Accuracy is strict F1, with each document aligned on its own. NTREX is aligned twice: as lines, of
which some were merged and some removed, and as running text that was wrapped to 80 columns, where
a pair is right only if its text is exactly that of a true pair.
"""

import resource
import tempfile
import textwrap
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from aligned_documents import (
    NTREX,
    PUBLISHED,
    Document,
    damaged,
    ntrex,
    paragraphs,
    parse_links,
    published,
    strict_scores,
)
from measure import measure

from fairseq_ext.alignment.documents import Aligner, Paths, Report
from fairseq_ext.alignment.lattice import Array
from fairseq_ext.alignment.sides import Encoder
from fairseq_ext.cli.commands.align import DEFAULT_SENTENCE_ENCODER
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import write_lines
from fairseq_ext.text.languages import get_language

_SEEDS = range(1, 4)
_BOOK_SIZES = 1_000, 3_000, 10_000


def remembering_encoder() -> Encoder:
    """The default encoder, but a sentence that comes again under another seed isn't embedded."""
    from fairseq_ext.pretrained.sentence_vectors import SentenceEncoder

    encoder = SentenceEncoder(DEFAULT_SENTENCE_ENCODER)
    known: dict[str, Array] = {}

    def encode(sentences: Sequence[str]) -> list[Array]:
        new = [sentence for sentence in sentences if sentence not in known]
        known.update(zip(new, encoder(new), strict=True))
        return [known[sentence] for sentence in sentences]

    return encode


def saved(sides: Sequence[Sequence[str]], folder: Path) -> Paths:
    paths = folder / "source.txt", folder / "target.txt"
    for path, lines in zip(paths, sides, strict=True):
        write_lines(path, lines)
    return paths


def aligner_for(document: Document, encoder: Encoder | None) -> Aligner:
    source, target = map(get_language, document.languages)
    return Aligner((source, target), ("utf-8", "utf-8"), lambda: encoder, print)


def by_lines(documents: list[Document], encoder: Encoder | None, folder: Path) -> Sequence[float]:
    found = [parse_links(aligner_for(x, encoder).links(saved(x.sides, folder))) for x in documents]
    return strict_scores([document.gold for document in documents], found)


def as_text(documents: list[Document], encoder: Encoder | None, folder: Path) -> Sequence[float]:
    right = given = wanted = 0
    for seed, document in enumerate(documents):
        aligner = aligner_for(document, encoder)

        def squeezed(texts: Sequence[str], aligner: Aligner = aligner) -> tuple[str, ...]:
            each = zip(aligner.languages, texts, strict=True)
            return tuple("".join(language.normalize(text).split()) for language, text in each)

        sides = [
            [line for text in side for line in [*textwrap.wrap(text, 80), ""]]
            for side in paragraphs(document, seed)
        ]
        found = list(map(squeezed, aligner.pairs([saved(sides, folder)], 0.5, Report())))
        gold = [
            squeezed([document.sides[n][bead[n][0]] for n in range(2)])
            for bead in document.gold
            if all(bead)
        ]
        right += sum(pair in gold for pair in found)
        given, wanted = given + len(found), wanted + len(gold)
    return right / given, right / wanted, 2 * right / (given + wanted)


def accuracy(data: Path, split: str, folder: Path) -> None:
    sets = [(name, by_lines, published(data, name, split)) for name in PUBLISHED]
    for code in NTREX:
        pairs = ntrex(data, code, split)
        sets += [
            (f"NTREX {code}, lines", by_lines, [damaged(pairs, (code, "zh"), n) for n in _SEEDS]),
            (f"NTREX {code}, text", as_text, [damaged(pairs, (code, "zh"), n, 0) for n in _SEEDS]),
        ]
    print("| documents | precision | recall | F1 | precision, no encoder | recall | F1 |")
    encoders = remembering_encoder(), None
    for name, score, documents in sets:
        figures = [x for encoder in encoders for x in score(documents, encoder, folder)]
        print("|", " | ".join([name, *(f"{x:.3f}" for x in figures)]), "|", flush=True)


def scaling(data: Path, folder: Path) -> None:
    """The whole command, on sentences from lectures, damaged as NTREX is."""
    sides = (read_lines(data / "coursera-en-zh" / f"train.{code}") for code in ("en", "zh"))
    pairs = list(zip(*sides, strict=True))
    command = ["fairseq-ext", "align", "-s", "en", "-t", "zh", "--encoder"]
    few = saved(damaged(pairs[:50], ("en", "zh"), 1).sides, folder)
    measure([*command, "none", *few, "--links"])  # The first run compiles the search.
    print("| sentences | encoder | CPU s | peak MB | F1 |")
    for encoder in ("none", DEFAULT_SENTENCE_ENCODER):
        for size in _BOOK_SIZES:
            document = damaged(pairs[:size], ("en", "zh"), 1)
            links = folder / "links"
            before = _children_seconds()
            run = measure(
                [*command, encoder, *saved(document.sides, folder), "--links", "--out", links]
            )
            seconds = _children_seconds() - before
            *_, f1 = strict_scores([document.gold], [parse_links(read_lines(links))])
            cells = f"{size:,} | {encoder} | {seconds:.0f} | {run.peak_megabytes:,.0f} | {f1:.3f}"
            print(f"| {cells} |", flush=True)


def _children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("what", choices=["accuracy", "scaling"])
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.what == "accuracy":
            accuracy(args.data, args.split, Path(scratch))
        else:
            scaling(args.data, Path(scratch))
