"""sacrebleu's private parts: the counts behind a score, and a tokeniser of our own."""

from collections.abc import Callable, Sequence

from sacrebleu.metrics.base import Metric


def line_statistics(
    metric: Metric, references: Sequence[Sequence[str]], systems: Sequence[Sequence[str]]
) -> list[list[list[float]]]:
    """Return the counts that `metric` sums over a corpus, as `systems × lines × C`.

    `references` holds one list of lines for each reference, and is tokenised only once.
    """
    metric._ref_cache = metric._cache_references(references)
    try:
        return [metric._extract_corpus_statistics(lines, None) for lines in systems]
    finally:
        metric._ref_cache = None


def corpus_score(metric: Metric, totals: Sequence[float]) -> float:
    """Compute the score from `line_statistics` summed over the lines."""
    return metric._compute_score_from_stats(list(totals)).score


def set_tokenizer(metric: Metric, tokenize: Callable[[str], str], name: str) -> None:
    """Replace the metric's tokeniser, and its name in the signature."""
    vars(metric).update(tokenizer=tokenize, tokenizer_signature=name)
