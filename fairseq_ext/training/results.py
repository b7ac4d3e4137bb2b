"""Writes a recipe's `results.md` and `report.html` from what its systems have left."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean

from sacrebleu.metrics import BLEU

from fairseq_ext.corpus.references import shared_references
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.evaluation.metrics import Metrics
from fairseq_ext.evaluation.report import Report
from fairseq_ext.evaluation.report_charts import Chart
from fairseq_ext.evaluation.seeds import Tested, compare_seed, results_table
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.formats.output import save_lines
from fairseq_ext.pretrained.origin import is_pretrained
from fairseq_ext.storage import read_entries, read_json
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.text.subwords import join_pieces
from fairseq_ext.training.card import Scores
from fairseq_ext.training.comparing import Comparison
from fairseq_ext.training.fairseq_output import read_generated
from fairseq_ext.training.systems import (
    Estimator,
    FinishedSystem,
    NeuralSystem,
    PhraseSystem,
    TranslatingSystem,
)
from fairseq_ext.training.verdict import Circumstances, verdict

_NOTES = {
    "checkpoint BLEU": "Checkpoint BLEU is that of `fairseq-generate`, which searches each whole "
    "line in full precision and copies nothing.",
    "own-token BLEU": "Own-token BLEU counts the same output in the words or characters that the "
    "model writes, averaged over seeds.",
    "valid BLEU": "Validation BLEU is on the system's own tokens, before and after tuning.",
    "sentences/s": "Speed is for one core, without loading.",
}


@dataclass(frozen=True)
class TranslationResults:
    #: Systems that share a name are seeds of one system.
    systems: Sequence[TranslatingSystem]
    #: The command that translates as the systems were tested.
    command: str
    own_tokens: bool = False
    #: The name, examples and checkpoint of each classifier of orientations.
    classifiers: Sequence[tuple[str, Path, Path]] = ()
    #: How the new model compares with its parent or its rival.
    comparison: Comparison | None = None
    #: The system that became the run's model, and how it was made, if there is to be a verdict.
    judged: tuple[TranslatingSystem, Circumstances] | None = None

    def write_table(self, title: str, path: Path) -> None:
        tested = self._tested(with_cells=True)
        table = results_table(tested, self._codec.target.language, self._references)
        notes = [note for heading, note in _NOTES.items() if heading in tested[0].cells]
        sections = [f"# {title}", table, "\n".join([self._method, *notes])]
        if self.comparison:
            sections.append(str(self.comparison))
        if isinstance(first := self.systems[0], FinishedSystem) and (fates := first.notes()):
            table = markdown_table(["input", "what became of it"], fates)
            sections += ["## The hybrid's extra inputs", table]
        if self.classifiers:
            from fairseq_ext.phrase_based.classifier import accuracy_table

            heading = "## Accuracy on rules with unseen target phrases"
            sections += [heading, accuracy_table(self.classifiers)]
        if self.judged:
            system, made = self.judged
            sections.append(verdict(self.scores(system).bleu, len(self._references), made))
        save_lines(path, ["\n\n".join(sections)])

    def scores(self, system: TranslatingSystem) -> Scores:
        metrics, texts = Metrics(self._codec.target.language), self._translations(system)
        bleu, chrf = (
            metric.corpus_score(texts, [self._references]).score
            for metric in (metrics.bleu, metrics.chrf)
        )
        return Scores(bleu, chrf, str(metrics.bleu.get_signature()))

    def write_report(self, path: Path) -> None:
        """Write the page for the first seed of each system."""
        from fairseq_ext.training.attention_maps import attention_maps

        tested, codec = self._tested(), self._codec
        firsts = [first for first, *_ in self._seeds.values()]
        curves = {system.name: system.curves() for system in firsts}
        Report(
            codec.target.language,
            compare_seed(tested, codec.target.language, self._references),
            self._references,
            [system.seeds[0] for system in tested],
            read_lines(codec.text_file("test", codec.source)),
            maps=[
                found
                for system in firsts
                if isinstance(system, NeuralSystem) and not is_pretrained(system.data)
                for found in attention_maps(system.name, system.checkpoint, system.data)
            ],
            charts=[
                Chart(*chart, {name: own[chart] for name, own in curves.items() if own})
                for chart, points in next(filter(None, curves.values()), {}).items()
                if points
            ],
            method=self._method,
        ).write(path)

    @property
    def _method(self) -> str:
        return f"BLEU and chrF are those of each exported model, as `{self.command}` runs it."

    @cached_property
    def _codec(self) -> TextCodec:
        return TextCodec.load(self.systems[0].data)

    @cached_property
    def _references(self) -> list[str]:
        return shared_references([system.data for system in self.systems])

    @cached_property
    def _seeds(self) -> dict[str, list[TranslatingSystem]]:
        seeds: dict[str, list[TranslatingSystem]] = {}
        for system in self.systems:
            seeds.setdefault(system.name, []).append(system)
        return seeds

    def _translations(self, system: TranslatingSystem) -> list[str]:
        """Read a system's translations of the test set, normalised as the references were."""
        return list(map(self._codec.target.rules.normalize, read_entries(system.hypotheses)))

    def _tested(self, with_cells: bool = False) -> list[Tested]:
        return [
            Tested(
                name,
                list(map(self._translations, seeds)),
                seeds[0].baseline,
                self._cells(seeds) if with_cells else {},
            )
            for name, seeds in self._seeds.items()
        ]

    def _cells(self, seeds: Sequence[TranslatingSystem]) -> dict[str, str]:
        if isinstance(seeds[0], PhraseSystem):
            return seeds[0].cells()
        if isinstance(self.systems[0], FinishedSystem):  # It has no checkpoint to compare.
            return {}
        outputs = [read_generated(s.generated) for s in seeds if isinstance(s, NeuralSystem)]
        bleu = Metrics(self._codec.target.language).bleu
        score = bleu.corpus_score(outputs[0].text, [self._references]).score
        cells = {"checkpoint BLEU": f"{score:.2f}"}
        if self.own_tokens:
            split = TextCodec.load(seeds[0].data).target.rules.tokenizer.split
            references = [[" ".join(split(line)) for line in self._references]]
            own = BLEU(tokenize="none", force=True, references=references)
            scores = (own.corpus_score(list(map(join_pieces, o.pieces)), None) for o in outputs)
            cells["own-token BLEU"] = f"{mean(found.score for found in scores):.2f}"
        return cells


def write_estimators_table(systems: Sequence[Estimator], title: str, path: Path) -> None:
    from fairseq_ext.evaluation.correlation import agreement
    from fairseq_ext.quality.results import score_table

    scores = {system.name: agreement(**read_json(system.predictions)["test"]) for system in systems}
    valid = [f"{system.validation_score():.3f}" for system in systems]
    save_lines(path, [f"# {title}", "", score_table(scores, {"Pearson in validation": valid})])
