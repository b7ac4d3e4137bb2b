"""From fairseq-generate's output to a recipe's table of results."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean, stdev

from sacrebleu.metrics import BLEU

from fairseq_ext.corpus.references import shared_references
from fairseq_ext.errors import InputError
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.evaluation.report import Report
from fairseq_ext.evaluation.seeds import compare_by_seed, group_seeds
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.text.subwords import join_pieces


@dataclass(frozen=True)
class Generated:
    """The best translation of each sentence, in the test set's order."""

    pieces: list[str]
    text: list[str]


def read_generated(path: Path) -> Generated:
    """fairseq-generate prints in batch order, tagging each line `H-7` (pieces) or `D-7` (text)."""
    found: dict[str, dict[int, str]] = {"H": {}, "D": {}}
    for line in read_lines(path):
        if tagged := re.fullmatch(r"([HD])-([0-9]{1,9})\t[^\t]*\t(.*)", line):
            found[tagged[1]].setdefault(int(tagged[2]), tagged[3])
    numbers = range(len(found["H"]))
    if not numbers or any(lines.keys() != set(numbers) for lines in found.values()):
        raise InputError(f"{path} is not the whole output of fairseq-generate")
    return Generated(*([lines[number] for number in numbers] for lines in found.values()))


@dataclass(frozen=True)
class Run:
    """One trained model that has translated its test set."""

    name: str
    data: Path
    folder: Path

    @cached_property
    def codec(self) -> TextCodec:
        return TextCodec.load(self.data)

    @cached_property
    def generated(self) -> Generated:
        return read_generated(self.folder / "generate-test.txt")

    @property
    def system(self) -> tuple[str, list[str]]:
        return self.name, self.generated.text

    def own_token_bleu(self) -> float:
        """BLEU over the words or characters that this model writes, with BPE undone."""
        split = self.codec.target.rules.tokenizer.split
        references = [" ".join(split(line)) for line in shared_references([self.data])]
        hypotheses = list(map(join_pieces, self.generated.pieces))
        return BLEU(tokenize="none", force=True).corpus_score(hypotheses, [references]).score


def results_table(runs: Sequence[Run], own_tokens: bool = False) -> str:
    """A row for each name."""
    references = shared_references([run.data for run in runs])
    by_seed = compare_by_seed(runs, runs[0].codec.target.language, references)
    header = ["system", *by_seed[0].signatures]
    rows = [[system.name, *map(str, system.scores.values())] for system in by_seed[0].systems]
    if len(by_seed) > 1:
        header[1:] = [f"{metric}, first seed" for metric in by_seed[0].signatures]
        for metric in by_seed[0].signatures:
            header.append(f"{metric}, {len(by_seed)} seeds")
            scores = [
                [seed.systems[index].scores[metric].score for seed in by_seed]
                for index in range(len(rows))
            ]
            for row, own in zip(rows, scores, strict=True):
                row.append(_over_seeds(own, scores[0]))
    if own_tokens:
        header.append("own-token BLEU")
        for row, same_system in zip(rows, group_seeds(runs).values(), strict=True):
            row.append(f"{mean(run.own_token_bleu() for run in same_system):.2f}")
    return f"{markdown_table(header, rows)}\n\n{by_seed[0].notes()}"


def write_report(runs: Sequence[Run], path: Path) -> None:
    """Of each system's first seed."""
    from fairseq_ext.training.attention_maps import attention_maps

    runs = [first for first, *_ in group_seeds(runs).values()]
    references, codec = shared_references([run.data for run in runs]), runs[0].codec
    (comparison,) = compare_by_seed(runs, codec.target.language, references)
    sources = read_lines(runs[0].data / f"test.{codec.source.suffix}")
    maps = [
        found
        for run in runs
        for found in attention_maps(
            run.name, run.folder / "checkpoints/checkpoint_best.pt", run.data
        )
    ]
    translations = [run.generated.text for run in runs]
    Report(codec.target.language, comparison, references, translations, sources, maps).write(path)


def _over_seeds(scores: list[float], baseline: list[float]) -> str:
    """The bootstrap knows only the test set's luck. Welch's t-test asks about training's."""
    from scipy.stats import ttest_ind

    summary = f"s.d. {stdev(scores):.2f}"
    if scores is not baseline and (stdev(scores) or stdev(baseline)):
        summary += f", t-test p = {ttest_ind(scores, baseline, equal_var=False).pvalue:.3f}"
    return f"{mean(scores):.2f} ({summary})"
