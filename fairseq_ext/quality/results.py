"""From estimators' predictions to a table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fairseq_ext.errors import InputError
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.evaluation.correlation import METRICS, Estimate, agreement, pearson
from fairseq_ext.formats.lines import read_aligned
from fairseq_ext.quality import examples
from fairseq_ext.quality.quality_estimator import QualityEstimator
from fairseq_ext.storage import read_json, write_json

Scores = dict[str, dict[str, Estimate]]  # by system and metric


def score_files(labels: Path, predictions: Sequence[Path], encoding: str) -> Scores:
    paths = [labels, *predictions]
    files = read_aligned(paths, encoding)
    rows = [row for row, label in enumerate(files[0]) if label.strip()]
    if len(rows) < 2:
        raise InputError(f"{labels} must hold at least two labels")
    true, *predicted = (
        [examples.parse_number(path, row, lines[row]) for row in rows]
        for path, lines in zip(paths, files, strict=True)
    )
    return {
        str(path): agreement(found, true)
        for path, found in zip(predictions, predicted, strict=True)
    }


def score_table(scores: Scores, more: dict[str, list[str]] | None = None) -> str:
    """`more` has further columns, by their headings."""
    more = more or {}
    rows = [
        [name, *map(str, estimates.values()), *cells]
        for (name, estimates), *cells in zip(scores.items(), *more.values(), strict=True)
    ]
    table = markdown_table(["system", *METRICS, *more], rows)
    return f"{table}\n\nIn brackets is a 95% bootstrap interval."


def predict_held_out(estimator: Path, data: Path, out: Path) -> None:
    loaded = QualityEstimator.load(estimator)
    found = {}
    for split in ("valid", "test"):
        labelled = examples.stored(data, split)
        sides = [e.source for e in labelled], [e.translation for e in labelled]
        found[split] = {
            "predicted": loaded.predict_words(*sides),
            "labels": [e.label for e in labelled],
        }
    write_json(out, found)


def validation_score(run: Path) -> float:
    """Pearson, of a file from `predict_held_out`."""
    return pearson(*map(np.array, read_json(run)["valid"].values()))


def results_table(runs: dict[str, Path]) -> str:
    scores = {name: agreement(**read_json(path)["test"]) for name, path in runs.items()}
    valid = [f"{validation_score(path):.3f}" for path in runs.values()]
    return score_table(scores, {"Pearson in validation": valid})
