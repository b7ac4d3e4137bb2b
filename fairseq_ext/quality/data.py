"""Prepares labelled translations as a data folder for every kind of estimator.

It is also an ordinary data folder, of the parallel text that the GRUs learn from.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fairseq_ext.corpus import cleaning
from fairseq_ext.corpus.prepare import write_data
from fairseq_ext.corpus.settings import Settings
from fairseq_ext.errors import InputError, counted
from fairseq_ext.formats.parallel import read_corpus
from fairseq_ext.quality import examples
from fairseq_ext.quality.examples import Example
from fairseq_ext.quality.features import FeatureModel, Pair, cross_fit, pair_text, unrelated
from fairseq_ext.quality.labelling import Translate, label_corpus
from fairseq_ext.quality.words import WordSplitter, as_line
from fairseq_ext.storage import write_lines, writing_folder

Splitters = tuple[WordSplitter, WordSplitter]

_FEWEST_EXAMPLES = 10


def read_parallel(corpora: Sequence[Path], splitters: Splitters, encoding: str) -> list[Pair]:
    source, target = splitters
    found = [read_corpus(path, source.language, target.language, encoding) for path in corpora]
    pairs = (
        pair
        for corpus in found
        for pair in zip(
            *source.split_files(corpus.sources), *target.split_files(corpus.targets), strict=True
        )
    )
    return [pair for pair in pairs if all(0 < len(side) <= examples.MOST_WORDS for side in pair)]


def prepare_examples(
    inputs: dict[str, Sequence[Path]],
    parallel: Sequence[Path],
    out: Path,
    settings: Settings,
    translate: Translate | None = None,
) -> dict[str, int]:
    """Write the folder. Return the size of each split, and the parallel and dropped pairs.

    With `translate`, the inputs are parallel text, and its translations of that are labelled.
    """
    splitters = WordSplitter(settings.source.lang), WordSplitter(settings.target.lang)
    read = partial(label_corpus, translate) if translate else examples.read_examples
    splits = {
        name: [e for path in inputs[name] for e in read(path, *splitters, settings.encoding)]
        for name in ("train", "valid", "test")
    }
    others = read_parallel(parallel, splitters, settings.encoding)
    _draw_missing(splits, settings.seed)
    dropped = _clean(splits)
    pairs = {name: list(map(_best_pair, split)) for name, split in splits.items()}
    held_out = pairs["valid"] + pairs["test"]
    corpus = unrelated(pairs["train"] + others, held_out)

    with writing_folder(out, "data") as folder, TemporaryDirectory(dir=folder) as scratch:
        for name, text in (pairs | {"train": corpus}).items():
            for side, splitter in enumerate(splitters):
                lines = (as_line(pair[side], splitter.language) for pair in text)
                write_lines(Path(scratch, f"{name}.{splitter.language.code}"), lines)
        model = FeatureModel.estimate(corpus)
        model.save(folder)
        write_data(
            {name: [Path(scratch, name)] for name in splits},
            folder,
            replace(settings, encoding="utf-8"),
        )

        for name, split in splits.items():
            translations = [example.translation for example in split]
            if name == "train":
                features = cross_fit(pairs[name], translations, unrelated(others, held_out))
            else:
                features = model([example.source for example in split], translations)
            np.save(examples.features_file(folder, name), features)
            examples.store(folder, name, split)
    sizes = {name: len(split) for name, split in splits.items()}
    return sizes | {"parallel": len(corpus), "dropped": dropped}


def _clean(splits: dict[str, list[Example]]) -> int:
    """Drop the training examples that have a blank side, which is scored by rule, or a source
    that is also held out. Returns how many."""
    before = len(splits["train"])
    held_out = {tuple(example.source) for example in splits["valid"] + splits["test"]}
    splits["train"] = [
        e for e in splits["train"] if e.source and e.translation and tuple(e.source) not in held_out
    ]
    if len(splits["train"]) < _FEWEST_EXAMPLES:
        raise InputError(
            f"only {counted(len(splits['train']), 'training example')} left after dropping the "
            f"blank ones and those also in valid or test; at least {_FEWEST_EXAMPLES} are needed"
        )
    return before - len(splits["train"])


def _best_pair(example: Example) -> Pair:
    """Pair the source with its post-edit or, if it has none, with its translation."""
    return example.source, example.post_edit or example.translation


def _draw_missing(splits: dict[str, list[Example]], seed: int) -> None:
    train = splits["train"]
    if missing := [name for name, split in splits.items() if not split]:
        texts = [pair_text(_best_pair(example)) for example in train]
        drawn = cleaning.hold_out(texts, len(missing), seed)
        for name, numbers in zip(missing, drawn, strict=True):
            splits[name] = [train[number] for number in numbers]
        splits["train"] = [train[n] for n in sorted(set(range(len(train))).difference(*drawn))]
