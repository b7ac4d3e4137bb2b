"""Compares a new model with its parent or its rival, and keeps the one that validates better."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from fairseq_ext.corpus.report import Report
from fairseq_ext.errors import counted
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.evaluation.metrics import Metrics
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import read_json, write_json
from fairseq_ext.text.codec import TextCodec

Pairs = list[tuple[str, str]]

_VALID, _CORRECTIONS, _BOTH = "validation set", "corrections", "both together"
_NARROW_CHRF_GAP = 0.1  # of the higher score


@dataclass(frozen=True)
class Comparison(ABC):
    """For each set of pairs, its size and the old and the new model's BLEU, chrF and exact hits."""

    #: The name of the old model in the results.
    old: ClassVar[str]

    sizes: dict[str, int]
    before: dict[str, list[float]]
    after: dict[str, list[float]]

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**read_json(path))

    @property
    @abstractmethod
    def is_worse(self) -> bool:
        """Whether the old model is to be kept instead of the new one."""


class AgainstHybrid(Comparison):
    old = "hybrid"

    @property
    def is_worse(self) -> bool:
        """Compare BLEU, or chrF if that differs widely: BLEU is noise when both are weak."""
        (bleu, chrf, _), (rival_bleu, rival_chrf, _) = self.after[_VALID], self.before[_VALID]
        if math.isclose(chrf, rival_chrf, rel_tol=_NARROW_CHRF_GAP):
            return bleu < rival_bleu
        return chrf < rival_chrf

    def __str__(self) -> str:
        scores = {"Transformer": self.after[_VALID], self.old: self.before[_VALID]}
        rows = [[name, f"{bleu:.2f}", f"{chrf:.2f}"] for name, (bleu, chrf, _) in scores.items()]
        kept = "`model` is the Transformer. The hybrid is in `hybrid/model`."
        if self.is_worse:
            kept = "**`model` is the hybrid.** The Transformer is in `transformer`."
        table = markdown_table(["system", "BLEU", "chrF"], rows)
        return "\n\n".join(["## The choice, on the validation set", table, kept])


class AgainstParent(Comparison):
    old = "parent"

    @property
    def is_worse(self) -> bool:
        """Compare BLEU and then chrF on the last set, which includes any corrections."""
        last = list(self.sizes)[-1]
        return self.after[last] < self.before[last]

    def __str__(self) -> str:
        rows = []
        for name, size in self.sizes.items():
            changes = zip(self.before[name], self.after[name], (".2f", ".2f", ",.0f"), strict=True)
            rows.append(
                [name, f"{size:,}", *(f"{a:{form}} → {b:{form}}" for a, b, form in changes)]
            )
        table = markdown_table(["", "pairs", "BLEU", "chrF", "exactly right"], rows)
        notes = []
        if _VALID not in self.sizes:
            pairs = counted(self.sizes[_CORRECTIONS], "correction")
            notes.append(f"Nothing is held out of {pairs}. Give --valid to check other text too.")
        if self.is_worse:
            notes.append(
                "**Fine-tuning made the model worse in validation, so `model` is the parent, "
                "unchanged.** The fine-tuned model is in `tuned`."
            )
        return "\n\n".join(["## Before and after fine-tuning", table, *notes])


def compare(old: Path, new: Path, data: Path, beam: int, out: Path) -> None:
    """Score both models as `translate` runs them, and write the fields of a `Comparison`."""
    from fairseq_ext.translation.translator import Translator

    codec = TextCodec.load(data)
    sets, metrics = _validation_sets(codec), Metrics(codec.target.language)
    sources = list(dict.fromkeys(source for pairs in sets.values() for source, _ in pairs))

    def score(model: Path) -> dict[str, list[float]]:
        translations = map(
            codec.target.rules.normalize, Translator.load(model).translate(sources, beam)
        )
        found, scores = dict(zip(sources, translations, strict=True)), {}
        for name, pairs in sets.items():
            ours, theirs = [found[source] for source, _ in pairs], [target for _, target in pairs]
            scores[name] = [
                *(
                    metric.corpus_score(ours, [theirs]).score
                    for metric in (metrics.bleu, metrics.chrf)
                ),
                sum(map(str.__eq__, ours, theirs, strict=True)),
            ]
        return scores

    sizes = {name: len(pairs) for name, pairs in sets.items()}
    write_json(out, {"sizes": sizes, "before": score(old), "after": score(new)})


def _validation_sets(codec: TextCodec) -> dict[str, Pairs]:
    def pairs(split: str) -> Pairs:
        sides = (read_lines(codec.text_file(split, side)) for side in (codec.source, codec.target))
        return list(zip(*sides, strict=True))

    valid = pairs("valid")
    if not Report.load(codec.folder).handful:
        return {_VALID: valid}
    corrections = pairs("train")
    if corrections == valid:
        return {_CORRECTIONS: corrections}
    return {_VALID: valid, _CORRECTIONS: corrections, _BOTH: valid + corrections}
