"""Translations with their labels: `P.src`, `P.mt`, and `P.hter` or `P.pe` or both."""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tqdm import tqdm

from fairseq_ext.errors import InputError, loading
from fairseq_ext.formats.lines import find_file, read_aligned
from fairseq_ext.formats.parallel import check_languages
from fairseq_ext.quality.edits import hter
from fairseq_ext.quality.words import Words, WordSplitter
from fairseq_ext.storage import check_folder, read_json, write_json

MOST_WORDS = 500  # on a side of a labelled example


class Example(NamedTuple):
    source: Words
    translation: Words
    post_edit: Words  # empty if there is none
    label: float


def example_files(prefix: Path) -> dict[str, Path]:
    """Return the file for each suffix, whether or not it exists."""
    return {suffix: find_file(prefix, suffix) for suffix in ("src", "mt", "pe", "hter")}


def read_examples(
    prefix: Path, source: WordSplitter, target: WordSplitter, encoding: str
) -> list[Example]:
    """Read the files that start with `prefix`, leaving out rows that are blank in all of them."""
    paths = example_files(prefix)
    present = {suffix: path for suffix, path in paths.items() if path.is_file()}
    if not present.keys() >= {"src", "mt"} or len(present) < 3:
        raise InputError(
            f"expected {paths['src']}, {paths['mt']}, and {paths['hter']} or {paths['pe']}"
        )
    files = dict(zip(present, read_aligned(list(present.values()), encoding), strict=True))
    rows = [n for n, row in enumerate(zip(*files.values(), strict=True)) if "".join(row).strip()]
    if not rows:
        raise InputError(f"{paths['src']} holds no text")
    names = str(paths["src"]), str(paths["mt"])
    check_languages(files["src"], files["mt"], source.language, target.language, names)

    (sources,) = split_within_limit(source, (paths["src"], files["src"]))
    targets = ((paths[suffix], files[suffix]) for suffix in ("mt", "pe") if suffix in files)
    translations, *edited = split_within_limit(target, *targets)
    post_edits = edited[0] if edited else None
    if "hter" in files:
        labels = _as_hter(paths["hter"], {n: files["hter"][n] for n in rows})
    elif post_edits:
        for n in rows:
            if translations[n] and not post_edits[n]:
                raise InputError(
                    f"{paths['pe']}:{n + 1}: blank; if no edit is needed, repeat the translation"
                )
        labelling = tqdm(rows, "computing HTER", delay=2, leave=False, disable=None)
        labels = [hter(translations[n], post_edits[n]) for n in labelling]
    return [
        Example(sources[n], translations[n], post_edits[n] if post_edits else [], label)
        for n, label in zip(rows, labels, strict=True)
    ]


def split_within_limit(splitter: WordSplitter, *files: tuple[Path, list[str]]) -> list[list[Words]]:
    """Cut files of one language into words by one rule, and refuse a line that is too long."""
    texts = splitter.split_files(*(lines for _, lines in files))
    for (path, _), sentences in zip(files, texts, strict=True):
        for number, size in enumerate(map(len, sentences), 1):
            if size > MOST_WORDS:
                raise InputError(f"{path}:{number}: {size:,} words; the limit is {MOST_WORDS}")
    return texts


def parse_number(path: Path, row: int, text: str) -> float:
    """Parse a number with a decimal point or comma. `row` counts from 0."""
    try:
        number = float(text.strip().strip('"').replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        hint = "; remove any header row" if row == 0 and text.strip() else ""
        raise InputError(f"{path}:{row + 1}: expected one number, not {text[:40]!r}{hint}")
    return number


def features_file(folder: Path, split: str) -> Path:
    return folder / f"{split}.features.npy"


def store(folder: Path, split: str, examples: Sequence[Example]) -> None:
    columns = {
        "sources": [" ".join(example.source) for example in examples],
        "translations": [" ".join(example.translation) for example in examples],
        "post_edits": [" ".join(example.post_edit) for example in examples],
        "labels": [example.label for example in examples],
    }
    write_json(folder / f"{split}.examples.json", columns)


def stored(folder: Path, split: str) -> list[Example]:
    check_folder(folder, "data")
    if not (path := folder / f"{split}.examples.json").is_file():
        raise InputError(f"{folder} has no {split} examples; see `fairseq-ext qe prepare`")

    def words(line: str) -> Words:
        return line.split(" ") if line else []

    with loading(str(path)):
        return [
            Example(words(source), words(translation), words(post_edit), label)
            for source, translation, post_edit, label in zip(*read_json(path).values(), strict=True)
        ]


def _as_hter(path: Path, lines: dict[int, str]) -> list[float]:
    """Parse labels and cap them at 1. If most exceed 1, they are on another scale, and refused."""
    labels = {row: parse_number(path, row, text) for row, text in lines.items()}
    edited = [label for label in labels.values() if label] or [0]
    highest = 1 if median(edited) > 1 else MOST_WORDS
    for row, label in labels.items():
        if not 0 <= label <= highest:
            raise InputError(f"{path}:{row + 1}: HTER lies between 0 and 1, but this is {label:g}")
    return [min(label, 1.0) for label in labels.values()]
