"""Raw parallel text to a folder that fairseq trains on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from fairseq_ext.errors import InputError
from fairseq_ext.pipeline.indexed import IndexedText, write_dictionary
from fairseq_ext.pipeline.segmenting import SegmentedSide, segment_side
from fairseq_ext.pipeline.source_trees import SourceTrees
from fairseq_ext.storage import write_json, writing_folder
from fairseq_ext.text import cleaning
from fairseq_ext.text.cleaning import Selection
from fairseq_ext.text.codec import Lengths, Rules, TextCodec
from fairseq_ext.text.corpus import read_corpus
from fairseq_ext.text.files import write_lines
from fairseq_ext.text.sentences import split_sentences
from fairseq_ext.text.subwords import Subwords, default_merge_count, learn_merges, write_codes
from fairseq_ext.text.tables import sample

MAX_PIECES = 1000  # fairseq's models have 1,024 positions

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

    @property
    def sides(self) -> tuple[Rules, Rules]:
        return self.source, self.target


@dataclass(frozen=True)
class Report:
    pairs: dict[str, int]  # by split
    dropped: dict[str, dict[str, int]]  # by split and reason
    vocabulary: dict[str, int]  # by language


def prepare(
    inputs: dict[str, Sequence[Path]],
    out: Path,
    settings: Settings,
    trees: SourceTrees | None = None,
) -> Report:
    """`inputs` has the corpora for "train" and, unless they are to be drawn from those, for
    "valid" and "test"."""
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

    splits, sides = _read(inputs, settings)
    _clean(splits, sides, settings)
    vocabularies, pieces = _subdivide(sides, splits["train"].kept, settings, folder)

    too_long = [size > MAX_PIECES for size in _longer_sides(pieces)]
    for name, split in splits.items():
        split.drop("too long", too_long)
        _require_pairs(name, split)
        for code, side, text, vocabulary in zip(codes, sides, pieces, vocabularies, strict=True):
            write_lines(folder / f"{name}.{code}", (side.lines[n] for n in split.kept))
            prefix = folder / f"{name}.{'-'.join(codes)}.{code}"
            text.select(split.kept).write_dataset(prefix, vocabulary)

    if trees:
        trees.write(
            folder,
            {name: pieces[0].select(split.kept).sentences() for name, split in splits.items()},
        )

    kept = [number for split in splits.values() for number in split.kept]
    sources, targets = (text.lengths[kept] for text in pieces)
    several = fmean(len(split_sentences(sides[0].lines[n])) > 1 for n in sample(kept, 5000))
    lengths = Lengths(
        int(sources.max()), round(float(targets.sum() / sources.sum()), 3), round(several, 3)
    )
    TextCodec.save(folder, *settings.sides, lengths)
    report = Report(
        {name: len(split.kept) for name, split in splits.items()},
        {name: dict(split.dropped) for name, split in splits.items()},
        dict(zip(codes, map(len, vocabularies), strict=True)),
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
    for name in ("train", "valid", "test"):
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
    return splits, [segment_side(settings.source, sources), segment_side(settings.target, targets)]


def _clean(splits: Splits, sides: list[SegmentedSide], settings: Settings) -> None:
    """Filter the training pairs and draw the splits that were not given.

    Given splits lose only their blank pairs, so that scores on them are comparable.
    """
    source, target = sides
    pairs = list(zip(source.lines, target.lines, strict=True))
    missing = [split for split in splits.values() if not split.kept]
    blank = [not all(pair) for pair in pairs]
    for split in splits.values():
        split.drop("blank", blank)

    train = splits["train"]
    sizes = _longer_sides([source.words, target.words])
    train.drop("wrong script", list(map(max, source.wrong_script, target.wrong_script)))
    train.drop("duplicate", cleaning.repeats(pairs, train.kept))
    train.drop("too long", [size > settings.max_length for size in sizes])
    train.drop("bad length ratio", cleaning.lopsided(pairs, train.kept, settings.max_ratio))
    held_out = splits["valid"].kept + splits["test"].kept
    train.drop("also in valid or test", cleaning.overlapping(pairs, held_out))
    _require_pairs("train", train)

    if missing:
        drawn = cleaning.hold_out(pairs, train.kept, len(missing), settings.seed)
        for split, numbers in zip(missing, drawn, strict=True):
            split.kept = numbers
        train.kept = sorted(set(train.kept).difference(*drawn))
    if settings.percent < 100:
        train.drop(
            "beyond --percent", cleaning.beyond(settings.percent, pairs, train.kept, settings.seed)
        )


def _subdivide(
    sides: list[SegmentedSide], train: list[int], settings: Settings, folder: Path
) -> tuple[list[dict[str, int]], list[IndexedText]]:
    """Learn and write BPE codes and dictionaries from the training pairs; apply them to all."""
    joint = settings.joint
    if joint is None:
        scripts = [set(rules.language.scripts) for rules in settings.sides]
        joint = not scripts[0].isdisjoint(scripts[1])
    all_sides = list(zip(settings.sides, (side.words for side in sides), strict=True))

    vocabularies, pieces = [], []
    for group in [all_sides] if joint else [all_sides[:1], all_sides[1:]]:
        counts = {rules: words.select(train).counts() for rules, words in group}
        learnable = sum((counts[rules] for rules in counts if rules.uses_bpe), Counter[str]())
        merges = learn_merges(learnable, settings.merges or default_merge_count(learnable.total()))

        subwords = Subwords(merges)
        piece_counts: Counter[str] = Counter()
        for rules, words in counts.items():
            for word, count in words.items():
                for piece in subwords.split(word) if rules.uses_bpe else [word]:
                    piece_counts[piece] += count
        vocabulary = dict(piece_counts.most_common())

        subwords = Subwords(merges, vocabulary)
        for rules, text in group:
            write_dictionary(folder / rules.dictionary_file, vocabulary)
            if rules.uses_bpe:
                write_codes(folder / rules.codes_file, merges)
            vocabularies.append(vocabulary)
            pieces.append(text.subdivide(subwords.split) if rules.uses_bpe else text)
    return vocabularies, pieces


def _longer_sides(sides: list[IndexedText]) -> list[int]:
    """The number of tokens on the longer side of each pair."""
    return np.maximum(sides[0].lengths, sides[1].lengths).tolist()


def _require_pairs(name: str, split: Selection) -> None:
    if not split.kept:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in split.dropped.items())
        raise InputError(f"no {name} pairs are left after dropping: {reasons}")
