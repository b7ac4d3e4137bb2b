"""Which pairs go into which split of a data folder: reading, cleaning and holding out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairseq_ext.corpus import cleaning
from fairseq_ext.corpus.cleaning import Selection
from fairseq_ext.corpus.indexed import IndexedText
from fairseq_ext.corpus.segmenting import SegmentedSide, segment_side
from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import MAX_TEXT_BYTES, MAX_TEXT_LINES
from fairseq_ext.formats.parallel import read_corpus
from fairseq_ext.text.codec import Rules, TextCodec

SPLITS = ("train", "valid", "test")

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


def read_splits(
    inputs: dict[str, Sequence[Path]], settings: Settings
) -> tuple[Splits, list[SegmentedSide]]:
    """Number the pairs of all splits in one sequence, and segment them."""
    sources: list[str] = []
    targets: list[str] = []
    splits = {}
    for name in [*SPLITS, "synthetic"] if inputs.get("synthetic") else SPLITS:
        start = len(sources)
        skipped: Counter[str] = Counter()
        for path in inputs.get(name, ()):
            encoding = settings.encoding if name in SPLITS else "utf-8"
            corpus = read_corpus(path, settings.source.language, settings.target.language, encoding)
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


def clean_splits(splits: Splits, sides: list[SegmentedSide], settings: Settings) -> None:
    """Filter the training pairs and draw the splits that were not given.

    Given splits lose only their blank pairs, so that scores on them are comparable.
    """
    source, target = sides
    pairs = list(zip(source.lines, target.lines, strict=True))
    missing = [splits[name] for name in SPLITS if not splits[name].kept]
    blank = [not all(pair) for pair in pairs]
    for split in splits.values():
        split.drop("blank", blank)

    train = splits["train"]
    sizes = longer_sides([source.words, target.words])

    def filter_pairs(split: Selection, earlier: list[int]) -> None:
        split.drop("wrong script", list(map(max, source.wrong_script, target.wrong_script)))
        split.drop("duplicate", cleaning.repeats(pairs, earlier + split.kept))
        split.drop("too long", [size > settings.max_length for size in sizes])
        split.drop("bad length ratio", cleaning.lopsided(pairs, split.kept, settings.max_ratio))
        held_out = splits["valid"].kept + splits["test"].kept
        split.drop("also in valid or test", cleaning.overlapping(pairs, held_out))

    filter_pairs(train, [])
    require_pairs("train", train)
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


def longer_sides(sides: list[IndexedText]) -> list[int]:
    """The number of tokens on the longer side of each pair."""
    return np.maximum(sides[0].lengths, sides[1].lengths).tolist()


def require_pairs(name: str, split: Selection) -> None:
    if not split.kept:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in split.dropped.items())
        raise InputError(f"no {name} pairs are left after dropping: {reasons}")
