"""Raw parallel text to a folder that fairseq trains on."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from fairseq_ext.corpus.cleaning import Selection
from fairseq_ext.corpus.copy_examples import copy_examples
from fairseq_ext.corpus.indexed import MADE_PAIRS, IndexedText
from fairseq_ext.corpus.segmenting import SegmentedSide
from fairseq_ext.corpus.selecting import (
    SPLITS,
    Settings,
    clean_splits,
    longer_sides,
    read_splits,
    require_pairs,
)
from fairseq_ext.corpus.source_trees import SourceTrees
from fairseq_ext.corpus.vocabulary import inherit_vocabulary, learn_vocabulary
from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import write_json, write_lines, writing_folder
from fairseq_ext.text.codec import MAX_PIECES, STAND_INS, STEMS_FILE, Lengths, SideCodec, TextCodec
from fairseq_ext.text.stems import stems


@dataclass(frozen=True)
class Report:
    pairs: dict[str, int]  # by split
    dropped: dict[str, dict[str, int]]  # by split and reason
    vocabulary: dict[str, int]  # by language
    #: Target pieces in training that a given model's vocabulary lacks, the commonest first.
    unknown: list[str]


def prepare(
    inputs: dict[str, Sequence[Path]],
    out: Path,
    settings: Settings,
    trees: SourceTrees | None = None,
) -> Report:
    """`inputs` has the corpora for "train" and, unless they are to be drawn from those, for
    "valid" and "test". Those for "synthetic" are only ever trained on."""
    with writing_folder(out, "data") as folder:
        return write_data(inputs, folder, settings, trees)


def write_data(
    inputs: dict[str, Sequence[Path]],
    folder: Path,
    settings: Settings,
    trees: SourceTrees | None = None,
) -> Report:
    codes = [rules.suffix for rules in settings.sides]
    if codes[0] == codes[1]:
        raise InputError(f"the source and target languages are both {codes[0]}")
    if trees and (settings.copy or inputs.get("synthetic")):
        raise InputError("trees can't be combined with --copy or --synthetic")

    splits, sides = read_splits(inputs, settings)
    clean_splits(splits, sides, settings)
    synthetic = splits.get("synthetic", Selection([]))
    _write_vocabulary(sides, splits["train"].kept + synthetic.kept, settings, folder)
    codecs = [SideCodec(rules, folder) for rules in settings.sides]
    pieces = [side.words.subdivide(codec.split) for side, codec in zip(sides, codecs, strict=True)]

    too_long = [size > MAX_PIECES for size in longer_sides(pieces)]
    for name, split in splits.items():
        split.drop("too long", too_long)
        require_pairs(name, split)
        for code, side in zip(codes, sides, strict=True):
            write_lines(folder / f"{name}.{code}", (side.lines[n] for n in split.kept))

    lengths = _measure(sides[0].lines, pieces, [n for name in SPLITS for n in splits[name].kept])
    TextCodec.save(folder, *settings.sides, lengths)
    codec = TextCodec(folder, codecs[0], codecs[1], lengths)
    for name in SPLITS:
        _write_dataset(codec, name, [text.select(splits[name].kept) for text in pieces])
    if trees:
        trees.write(
            folder, {name: pieces[0].select(splits[name].kept).sentences() for name in splits}
        )

    pairs = [(sides[0].lines[n], sides[1].lines[n]) for n in splits["train"].kept]
    examples = copy_examples(codec, pairs, settings.seed) if settings.copy else []
    if examples or synthetic.kept:
        made = [
            IndexedText.concatenate(
                [text.select(synthetic.kept), IndexedText.of([pair[side] for pair in examples])]
            )
            for side, text in enumerate(pieces)
        ]
        _write_dataset(codec, MADE_PAIRS, made)

    written = pieces[1].select(splits["train"].kept).counts()
    report = Report(
        {name: len(split.kept) for name, split in splits.items()},
        {name: dict(split.dropped) for name, split in splits.items()},
        {side.suffix: len(side.vocabulary) for side in codecs},
        [piece for piece, _ in written.most_common() if piece not in codec.target.vocabulary],
    )
    write_json(folder / "report.json", asdict(report))
    return report


def _write_vocabulary(
    sides: list[SegmentedSide], seen: list[int], settings: Settings, folder: Path
) -> None:
    """`seen` has the numbers of the pairs to be trained on."""
    words = [side.words.select(seen) for side in sides]
    if settings.copy:
        known = read_lines(settings.model.folder / STEMS_FILE) if settings.model else []
        write_lines(folder / STEMS_FILE, sorted(stems(words[0].counts()).union(known)))
    if settings.model:
        inherit_vocabulary(settings.model, folder)
        return
    joint = settings.joint
    if joint is None:
        scripts = [set(rules.language.scripts) for rules in settings.sides]
        joint = not scripts[0].isdisjoint(scripts[1])
    texts = list(zip(settings.sides, words, strict=True))
    for group in [texts] if joint else [texts[:1], texts[1:]]:
        learn_vocabulary(dict(group), settings.merges, STAND_INS if settings.copy else (), folder)


def _measure(lines: list[str], pieces: list[IndexedText], kept: list[int]) -> Lengths:
    sources, targets = (text.lengths[kept] for text in pieces)
    ratio = float(targets.sum() / sources.sum())
    return Lengths(int(sources.max()), round(ratio, 3))


def _write_dataset(codec: TextCodec, name: str, texts: Sequence[IndexedText]) -> None:
    for side, text in zip((codec.source, codec.target), texts, strict=True):
        text.write_dataset(codec.dataset(name, side), side.vocabulary)
