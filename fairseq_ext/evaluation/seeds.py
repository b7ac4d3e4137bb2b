"""Makes the table of a recipe's test scores, for systems that may each have several seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mean, stdev

from fairseq_ext.evaluation.comparison import Comparison, compare, markdown_table
from fairseq_ext.text.languages import Language

_METRICS = ["bleu", "chrf"]


@dataclass(frozen=True)
class Tested:
    """A system's translations of the test set, once for each seed."""

    name: str
    seeds: list[list[str]]
    #: The name of the system that it should beat, if that isn't simply the first.
    baseline: str = ""
    #: Further cells of its row, by their headings.
    cells: dict[str, str] = field(default_factory=dict)


def compare_seed(
    systems: Sequence[Tested], language: Language, references: list[str], index: int = 0
) -> Comparison:
    named = [(system.name, system.seeds[index]) for system in systems]
    return compare(language, references, named, _METRICS)


def results_table(systems: Sequence[Tested], language: Language, references: list[str]) -> str:
    """Make a Markdown table with a row for each system, followed by notes on the scores."""
    seeds = len(systems[0].seeds)
    by_seed = [compare_seed(systems, language, references, index) for index in range(seeds)]
    numbers = {system.name: number for number, system in enumerate(systems)}
    have_baselines = any(system.baseline for system in systems)

    def over_seeds(number: int, metric: str) -> list[float]:
        return [seed.systems[number].scores[metric].score for seed in by_seed]

    rows = []
    for number, system in enumerate(systems):
        row, baseline = {"system": system.name}, numbers.get(system.baseline, 0)
        scores = by_seed[0].systems[number].scores
        for metric, score in scores.items():
            cell = f"{score.score:.2f} ± {score.interval:.2f}" if have_baselines else str(score)
            row[metric if seeds == 1 else f"{metric}, first seed"] = cell
        if have_baselines:
            pair = [systems[baseline], system]
            row["BLEU gain"] = _gain(pair, language, references) if system.baseline else ""
            row["over"] = system.baseline
        for metric in scores if seeds > 1 else ():
            other = over_seeds(baseline, metric) if baseline != number else None
            row[f"{metric}, {seeds} seeds"] = _spread(over_seeds(number, metric), other)
        rows.append(row | system.cells)

    notes = by_seed[0].notes(shows_gains=not have_baselines)
    return f"{markdown_table(list(rows[0]), [list(row.values()) for row in rows])}\n\n{notes}"


def _gain(pair: Sequence[Tested], language: Language, references: list[str]) -> str:
    return compare_seed(pair, language, references).systems[1].scores["BLEU"].difference


def _spread(scores: list[float], baseline: list[float] | None) -> str:
    """Describe the seeds' mean and spread, and their gain over the baseline's by Welch's t-test.

    The bootstrap measures the luck of the test set, and this that of training.
    """
    from scipy.stats import ttest_ind

    summary = f"s.d. {stdev(scores):.2f}"
    if baseline and (stdev(scores) or stdev(baseline)):
        test = ttest_ind(scores, baseline, equal_var=False)
        low, high = test.confidence_interval()
        summary += (
            f"; {(high + low) / 2:+.2f} ± {(high - low) / 2:.2f}, t-test p = {test.pvalue:.3f}"
        )
    return f"{mean(scores):.2f} ({summary})"
