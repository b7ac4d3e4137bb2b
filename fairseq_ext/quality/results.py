"""Scores estimators' predictions against labels, and makes a table of the scores."""

from collections.abc import Sequence
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.evaluation.correlation import METRICS, Estimate, agreement
from fairseq_ext.formats.lines import read_aligned
from fairseq_ext.quality import examples
from fairseq_ext.quality.quality_estimator import QualityEstimator
from fairseq_ext.storage import write_json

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
    """Make a Markdown table with a row for each system. `more` has further columns."""
    more = more or {}
    rows = [
        [name, *map(str, estimates.values()), *cells]
        for (name, estimates), *cells in zip(scores.items(), *more.values(), strict=True)
    ]
    table = markdown_table(["system", *METRICS, *more], rows)
    return f"{table}\n\nIn brackets is a 95% bootstrap interval."


def predict_held_out(estimator: Path, data: Path, out: Path) -> None:
    """Write the predictions and labels of a data folder's validation and test sets, as JSON."""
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
