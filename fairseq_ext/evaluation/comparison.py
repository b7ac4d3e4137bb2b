"""Scores systems on one test set, with intervals and paired significance."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq_ext.errors import InputError, counted
from fairseq_ext.evaluation.bootstrap import Score, bootstrap
from fairseq_ext.evaluation.metrics import Metrics
from fairseq_ext.text.languages import Language, get_language

METRICS = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER"}


@dataclass(frozen=True)
class System:
    name: str
    scores: dict[str, Score]  # by metric


@dataclass(frozen=True)
class Comparison:
    sentences: int
    systems: list[System]
    signatures: dict[str, str]  # by metric

    def markdown(self) -> str:
        rows = [[system.name, *map(str, system.scores.values())] for system in self.systems]
        return f"{markdown_table(['system', *self.signatures], rows)}\n\n{self.notes()}"

    def notes(self, shows_gains: bool = True) -> str:
        note = f"{counted(self.sentences, 'sentence')}. ± is a 95% bootstrap interval"
        if shows_gains and len(self.systems) > 1:
            note += "; in brackets is the difference from the first row"
        signatures = (f"- {name}: `{signature}`" for name, signature in self.signatures.items())
        return "\n".join([f"{note}.", "", *signatures])


def compare(
    language: Language,
    references: list[str],
    systems: Sequence[tuple[str, list[str]]],
    metrics: Sequence[str] = tuple(METRICS),
    more_references: Sequence[list[str]] = (),
) -> Comparison:
    """Score each named list of translations, and test its difference from the first."""
    available = Metrics(language)
    compared, signatures = [System(name, {}) for name, _ in systems], {}
    for name in metrics:
        scores, signatures[METRICS[name]] = bootstrap(
            getattr(available, name),
            [references, *more_references],
            [lines for _, lines in systems],
        )
        for system, score in zip(compared, scores, strict=True):
            system.scores[METRICS[name]] = score
    return Comparison(len(references), compared, signatures)


def compare_files(
    language: Language,
    references: Sequence[tuple[Path, list[str]]],
    hypotheses: Sequence[tuple[Path, list[str]]],
    metrics: Sequence[str] = tuple(METRICS),
) -> Comparison:
    """Compare equally long files. They are normalised first, as all that a model writes is."""
    files = dict([*references, *hypotheses])
    texts = {path: list(map(language.normalize, lines)) for path, lines in files.items()}
    respelt = any(
        typed.split() != line.split()
        for path in files
        for typed, line in zip(files[path], texts[path], strict=True)
    )
    for path, _ in references:
        _check_references(path, texts[path], language)
    while not any(lines[-1] for lines in texts.values()):
        for lines in texts.values():
            lines.pop()

    systems = [(str(path), texts[path]) for path, _ in hypotheses]
    first, *others = (texts[path] for path, _ in references)
    comparison = compare(language, first, systems, metrics, others)
    for name in comparison.signatures if respelt else ():
        comparison.signatures[name] += f"|normalised:{language.code}"
    return comparison


def _check_references(path: Path, lines: list[str], language: Language) -> None:
    if not any(lines):
        raise InputError(f"{path} holds no text")
    if sum(map(language.is_wrong_script, lines)) > 0.8 * len(lines):
        raise InputError(f"{path} is not in the script of {language.code}; check --lang")
    if not language.scripts and language.bleu_tokenizer == "13a":
        for unspaced in map(get_language, ("zh", "th")):
            if unspaced.likeness(lines) > 0.8:
                raise InputError(f"{path} reads as {unspaced.code}; check --lang")


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Lay out a Markdown table, aligned for a terminal. Markup in its cells is escaped."""
    table = [[_escape(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in table)


def _escape(cell: str) -> str:
    # An underscore inside a word is not markup.
    return re.sub(r"[\\|<>`*\[\]&~]|\b_|_\b", r"\\\g<0>", " ".join(cell.split()))
