"""Turns raw parallel text into a folder that fairseq trains on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from fairseq_ext.corpus.cleaning import seeded
from fairseq_ext.corpus.copy_examples import copy_examples
from fairseq_ext.corpus.dropped import write_dropped
from fairseq_ext.corpus.indexed import MADE_PAIRS, IndexedText, Numbers, write_dataset
from fairseq_ext.corpus.opening import open_corpora, preview
from fairseq_ext.corpus.report import Report
from fairseq_ext.corpus.selecting import Selection, select_pairs
from fairseq_ext.corpus.settings import SPLITS, Settings
from fairseq_ext.corpus.source_trees import SourceTrees
from fairseq_ext.corpus.spool import SpooledCorpus, SpooledSide, spool_corpora
from fairseq_ext.corpus.vocabulary import grow_vocabulary, learn_vocabulary
from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import write_lines, writing_folder
from fairseq_ext.text.codec import MAX_PIECES, STAND_INS, STEMS_FILE, Lengths, SideCodec, TextCodec
from fairseq_ext.text.stems import stems

Inputs = Mapping[str, Sequence[Path]]

_PAIRS_FOR_COPY_EXAMPLES = 200_000


def prepare(
    inputs: Inputs,
    out: Path,
    settings: Settings,
    trees: SourceTrees | None = None,
    tell: Callable[[str], None] = lambda news: None,
) -> Report:
    """Write the data folder `out`. `tell` is shown what is being read.

    `inputs` has the corpora for "train" and, unless they are to be drawn from those, for "valid"
    and "test". Those for "synthetic" are only ever trained on.
    """
    with writing_folder(out, "data") as folder:
        return write_data(inputs, folder, settings, trees, tell)


def write_data(
    inputs: Inputs,
    folder: Path,
    settings: Settings,
    trees: SourceTrees | None = None,
    tell: Callable[[str], None] = lambda news: None,
) -> Report:
    """Write the files of a data folder, as `prepare` does, into a folder that is being built."""
    if trees and (settings.copy or inputs.get("synthetic")):
        raise InputError("trees can't be combined with --copy or --synthetic")
    names = [*SPLITS, "synthetic"] if inputs.get("synthetic") else SPLITS
    corpora, settings = open_corpora({name: inputs.get(name, ()) for name in names}, settings)
    for line in preview(corpora, settings):
        tell(line)

    with spool_corpora(corpora, settings, folder) as corpus:
        selection = select_pairs(corpus, settings)
        _write_vocabulary(corpus, selection.numbers("train", "synthetic"), settings, folder)
        sides = [
            _Pieces(side, SideCodec(rules, folder))
            for side, rules in zip(corpus.sides, settings.sides, strict=True)
        ]
        for split in names:
            sizes = np.maximum(*(side.lengths[selection.kept[split]] for side in sides))
            selection.drop(split, "too long", sizes > MAX_PIECES)
            selection.require_pairs(split)

        lengths = _measure(sides, selection.numbers(*SPLITS), settings)
        TextCodec.save(folder, *settings.sides, lengths)
        codec = TextCodec(folder, sides[0].codec, sides[1].codec, lengths)
        _write_splits(codec, sides, selection)
        _write_made_pairs(codec, sides, selection, settings)
        if trees:
            _write_trees(trees, corpus, sides[0], selection, folder)
        write_dropped(corpus, selection, folder)

    report = Report(
        {split: len(numbers) for split, numbers in selection.kept.items()},
        {split: dict(reasons) for split, reasons in selection.dropped.items()},
        dict(corpus.repairs),
        {side.codec.suffix: len(side.codec.vocabulary) for side in sides},
        selection.is_handful,
    )
    report.save(folder)
    return report


class _Pieces:
    """One side of a corpus, cut into the pieces of its vocabulary."""

    def __init__(self, text: SpooledSide, codec: SideCodec) -> None:
        self.text, self.codec = text, codec
        self._spellings = text.spellings(codec.split)
        blocks = text.words(np.arange(len(text["words"])))
        #: Of every sentence.
        self.lengths = np.concatenate([b.totals(self._spellings.lengths[b.tokens]) for b in blocks])

    def blocks(self, numbers: Numbers) -> Iterator[IndexedText]:
        return (words.subdivide(self._spellings) for words in self.text.words(numbers))


def _write_vocabulary(
    corpus: SpooledCorpus, seen: Numbers, settings: Settings, folder: Path
) -> None:
    """Learn the merges and dictionaries from the pairs numbered `seen`, or take a model's."""
    counts = corpus.sides[0].counts(seen), corpus.sides[1].counts(seen)
    if settings.copy:
        known = read_lines(settings.model.folder / STEMS_FILE) if settings.model else []
        write_lines(folder / STEMS_FILE, sorted(stems(counts[0]).union(known)))
    if settings.model:
        grow_vocabulary(settings.model, counts, folder)
        return
    joint = settings.joint
    if joint is None:
        scripts = [set(rules.language.scripts) for rules in settings.sides]
        joint = not scripts[0].isdisjoint(scripts[1])
    texts = list(zip(settings.sides, counts, strict=True))
    for group in [texts] if joint else [texts[:1], texts[1:]]:
        learn_vocabulary(dict(group), settings.merges, STAND_INS if settings.copy else (), folder)


def _measure(sides: list[_Pieces], numbers: Numbers, settings: Settings) -> Lengths:
    """Measure the sentences' lengths. A model to fine-tune keeps what its own corpus said."""
    sources, targets = (side.lengths[numbers] for side in sides)
    longest = int(sources.max())
    if settings.model:
        before = settings.model.lengths
        return replace(before, longest_source=max(before.longest_source, longest))
    return Lengths(longest, round(float(targets.sum() / sources.sum()), 3))


def _write_splits(codec: TextCodec, sides: list[_Pieces], selection: Selection) -> None:
    for side in sides:
        for split, numbers in selection.kept.items():
            write_lines(codec.text_file(split, side.codec), side.text.lines(numbers))
            if split in SPLITS:
                prefix = codec.dataset(split, side.codec)
                write_dataset(prefix, side.blocks(numbers), side.codec.vocabulary)


def _write_made_pairs(
    codec: TextCodec, sides: list[_Pieces], selection: Selection, settings: Settings
) -> None:
    """Write the synthetic pairs and the examples of copying as one further dataset."""
    examples = []
    if settings.copy and not selection.is_handful:
        numbers = selection.numbers("train", "synthetic")
        size = min(len(numbers), _PAIRS_FOR_COPY_EXAMPLES)
        chosen = np.sort(seeded(settings.seed).choice(numbers, size, replace=False))
        pairs = zip(sides[0].text.lines(chosen), sides[1].text.lines(chosen), strict=True)
        examples = copy_examples(codec, list(pairs), settings.seed)
    synthetic = selection.numbers("synthetic")
    if examples or len(synthetic):
        for index, side in enumerate(sides):
            copying = IndexedText.of([pair[index] for pair in examples])
            blocks = chain(side.blocks(synthetic), [copying])
            write_dataset(codec.dataset(MADE_PAIRS, side.codec), blocks, side.codec.vocabulary)


def _write_trees(
    trees: SourceTrees, corpus: SpooledCorpus, source: _Pieces, selection: Selection, folder: Path
) -> None:
    for split, numbers in selection.kept.items():
        sentences = [pieces for block in source.blocks(numbers) for pieces in block.sentences()]
        trees.write(folder, split, sentences, map(corpus.place, numbers.tolist()))
    if trees.parser:
        trees.parser.save(folder)
