"""Writes the pairs that were dropped, with their places and reasons, for people to look through."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np

from fairseq_ext.corpus.selecting import BEYOND_PERCENT, Selection
from fairseq_ext.corpus.spool import SpooledCorpus

DROPPED_FILE = "dropped.tsv"


def write_dropped(corpus: SpooledCorpus, selection: Selection, folder: Path) -> None:
    """Write a table that opens in a spreadsheet. Pairs beyond `--percent` have no fault to list."""
    listed = np.array([reason not in ("", BEYOND_PERCENT) for reason in selection.reasons])
    numbers = np.flatnonzero(listed[selection.fates])
    # Folders are left out where possible, so that the same corpus anywhere gives the same data.
    names = {part.name: Path(part.name).name for part in corpus.parts}
    uses = Counter(names.values())
    names = {full: name if uses[name] == 1 else full for full, name in names.items()}
    pairs = zip(numbers, *(side.lines(numbers) for side in corpus.sides), strict=True)
    with (folder / DROPPED_FILE).open(
        "w", encoding="utf-8-sig", errors="replace", newline=""
    ) as file:
        table = csv.writer(file, "excel-tab", lineterminator="\n")
        table.writerow(["file", "line", "reason", "source", "target"])
        for number, source, target in pairs:
            name, line = corpus.place(number)
            reason = selection.reasons[selection.fates[number]]
            table.writerow(
                [_as_text(names[name]), line, reason, _as_text(source), _as_text(target)]
            )


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
