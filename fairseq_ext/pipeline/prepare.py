"""Raw parallel text to a folder that fairseq trains on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from fairseq_ext.errors import InputError
from fairseq_ext.pipeline.indexed import MADE_PAIRS, IndexedText
from fairseq_ext.pipeline.segmenting import SegmentedSide, segment_side
from fairseq_ext.pipeline.source_trees import SourceTrees
from fairseq_ext.pipeline.vocabulary import inherit_vocabulary, learn_vocabulary
from fairseq_ext.storage import write_json, writing_folder
from fairseq_ext.text import cleaning
from fairseq_ext.text.cleaning import Selection
from fairseq_ext.text.codec import STAND_INS, STEMS_FILE, Lengths, Rules, SideCodec, TextCodec
from fairseq_ext.text.copy_examples import copy_examples
from fairseq_ext.text.copying import stems
from fairseq_ext.text.corpus import read_corpus
from fairseq_ext.text.files import MAX_TEXT_BYTES, MAX_TEXT_LINES, read_lines, write_lines
from fairseq_ext.text.sentences import split_sentences
from fairseq_ext.text.tables import sample

MAX_PIECES = 1000  # fairseq's models have 1,024 positions

_SPLITS = ("train", "valid", "test")

Splits = dict[str, Selection]


@dataclass(frozen=True)
class Settings:
    source: Rules
    target: Rules
    #: Whether both sides share their merges and dictionary. None: if they share a script.
    joint: bool | None = None
    merges: int | None = None
    max_length: int = 250
    max_ratio: float = 3.0
    percent: int = 100  # of the training pairs to keep
    encoding: str = "utf-8"
    seed: int = 1
    #: Whether to teach the stand-ins for names and numbers.
    copy: bool = False
    #: One whose vocabulary is kept. The rules and `copy` must be its own.
    model: TextCodec | None = None

    @property
    def sides(self) -> tuple[Rules, Rules]:
        return self.source, self.target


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
    codes = [rules.language.code for rules in settings.sides]
    if codes[0] == codes[1]:
        raise InputError(f"the source and target languages are both {codes[0]}")
    if trees and (settings.copy or inputs.get("synthetic")):
        raise InputError("trees can't be combined with --copy or --synthetic")

    splits, sides = _read(inputs, settings)
    _clean(splits, sides, settings)
    synthetic = splits.get("synthetic", Selection([]))
    _write_vocabulary(sides, splits["train"].kept + synthetic.kept, settings, folder)
    codecs = [SideCodec(rules, folder) for rules in settings.sides]
    pieces = [side.words.subdivide(codec.split) for side, codec in zip(sides, codecs, strict=True)]

    too_long = [size > MAX_PIECES for size in _longer_sides(pieces)]
    for name, split in splits.items():
        split.drop("too long", too_long)
        _require_pairs(name, split)
        for code, side in zip(codes, sides, strict=True):
            write_lines(folder / f"{name}.{code}", (side.lines[n] for n in split.kept))

    lengths = _measure(sides[0].lines, pieces, [n for name in _SPLITS for n in splits[name].kept])
    TextCodec.save(folder, *settings.sides, lengths)
    codec = TextCodec(folder, codecs[0], codecs[1], lengths)
    for name in _SPLITS:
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
        {side.language.code: len(side.vocabulary) for side in codecs},
        [piece for piece, _ in written.most_common() if piece not in codec.target.vocabulary],
    )
    write_json(folder / "report.json", asdict(report))
    return report


def _read(
    inputs: dict[str, Sequence[Path]], settings: Settings
) -> tuple[Splits, list[SegmentedSide]]:
    """Number the pairs of all splits in one sequence, and segment them."""
    sources: list[str] = []
    targets: list[str] = []
    splits = {}
    for name in [*_SPLITS, "synthetic"] if inputs.get("synthetic") else _SPLITS:
        start = len(sources)
        skipped: Counter[str] = Counter()
        for path in inputs.get(name, ()):
            corpus = read_corpus(
                path, settings.source.language, settings.target.language, settings.encoding
            )
            sources += corpus.sources
            targets += corpus.targets
            skipped += corpus.skipped
        splits[name] = Selection(range(start, len(sources)), skipped)
    for lines in (sources, targets):
        size = sum(len(line.encode(errors="replace")) + 1 for line in lines)
        if size > MAX_TEXT_BYTES or len(lines) > MAX_TEXT_LINES:
            limit = f"{MAX_TEXT_BYTES:,} bytes and {MAX_TEXT_LINES:,} lines"
            raise InputError(f"each side of all the corpora together may hold {limit}")
    return splits, [segment_side(settings.source, sources), segment_side(settings.target, targets)]


def _clean(splits: Splits, sides: list[SegmentedSide], settings: Settings) -> None:
    """Filter the training pairs and draw the splits that were not given.

    Given splits lose only their blank pairs, so that scores on them are comparable.
    """
    source, target = sides
    pairs = list(zip(source.lines, target.lines, strict=True))
    missing = [splits[name] for name in _SPLITS if not splits[name].kept]
    blank = [not all(pair) for pair in pairs]
    for split in splits.values():
        split.drop("blank", blank)

    train = splits["train"]
    sizes = _longer_sides([source.words, target.words])

    def filter_pairs(split: Selection, earlier: list[int]) -> None:
        split.drop("wrong script", list(map(max, source.wrong_script, target.wrong_script)))
        split.drop("duplicate", cleaning.repeats(pairs, earlier + split.kept))
        split.drop("too long", [size > settings.max_length for size in sizes])
        split.drop("bad length ratio", cleaning.lopsided(pairs, split.kept, settings.max_ratio))
        held_out = splits["valid"].kept + splits["test"].kept
        split.drop("also in valid or test", cleaning.overlapping(pairs, held_out))

    filter_pairs(train, [])
    _require_pairs("train", train)
    if missing:
        drawn = cleaning.hold_out(pairs, train.kept, len(missing), settings.seed)
        for split, numbers in zip(missing, drawn, strict=True):
            split.kept = numbers
        train.kept = sorted(set(train.kept).difference(*drawn))
    if "synthetic" in splits:
        filter_pairs(splits["synthetic"], train.kept)
    if settings.percent < 100:
        train.drop(
            "beyond --percent", cleaning.beyond(settings.percent, pairs, train.kept, settings.seed)
        )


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
    several = fmean(len(split_sentences(lines[n])) > 1 for n in sample(kept, 5000))
    ratio = float(targets.sum() / sources.sum())
    return Lengths(int(sources.max()), round(ratio, 3), round(several, 3))


def _write_dataset(codec: TextCodec, name: str, texts: Sequence[IndexedText]) -> None:
    for side, text in zip((codec.source, codec.target), texts, strict=True):
        text.write_dataset(codec.dataset(name, side), side.vocabulary)


def _longer_sides(sides: list[IndexedText]) -> list[int]:
    """The number of tokens on the longer side of each pair."""
    return np.maximum(sides[0].lengths, sides[1].lengths).tolist()


def _require_pairs(name: str, split: Selection) -> None:
    if not split.kept:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in split.dropped.items())
        raise InputError(f"no {name} pairs are left after dropping: {reasons}")
