"""Compares a new model with its parent or its rival, and keeps the one that validates better."""

import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from fairseq_ext.errors import counted
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.evaluation.metrics import Metrics
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import check_folder, read_json, write_json, writing_folder
from fairseq_ext.text.codec import TextCodec

Pairs = list[tuple[str, str]]

#: The names of the two kinds of model that a new one may have to beat.
PARENT, PHRASES = "parent", "phrase-based"

_VALID, _CORRECTIONS, _BOTH = "validation set", "corrections", "both together"


@dataclass(frozen=True)
class Comparison:
    """For each set of pairs, its size and the old and the new model's BLEU, chrF and exact hits.

    The last set decides. A handful of corrections is part of it, since they are the whole point.
    """

    sizes: dict[str, int]
    before: dict[str, list[float]]
    after: dict[str, list[float]]
    old: str = PARENT

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**read_json(path))

    @property
    def is_worse(self) -> bool:
        last = list(self.sizes)[-1]
        if self.old == PHRASES:  # BLEU alone is noise when both are weak.
            return sum(self.after[last][:2]) < sum(self.before[last][:2])
        return self.after[last] < self.before[last]

    def __str__(self) -> str:
        return self._choice() if self.old == PHRASES else self._changes()

    def _choice(self) -> str:
        scores = {"Transformer": self.after[_VALID], PHRASES: self.before[_VALID]}
        rows = [[name, f"{bleu:.2f}", f"{chrf:.2f}"] for name, (bleu, chrf, _) in scores.items()]
        kept = "`model` is the Transformer. The phrase-based system is in `phrases/model`."
        if self.is_worse:
            kept = "**`model` is the phrase-based system.** The Transformer is in `transformer`."
        table = markdown_table(["system", "BLEU", "chrF"], rows)
        return "\n\n".join(["## The choice, on the validation set", table, kept])

    def _changes(self) -> str:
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


def compare(name: str, old: Path, new: Path, data: Path, beam: int, out: Path) -> None:
    """Score both models as `translate` runs them, and write the `Comparison`. `name` is `old`'s."""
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
    write_json(out, asdict(Comparison(sizes, score(old), score(new), name)))


def link_model(model: Path, out: Path) -> None:
    """Write the model folder `out`, sharing the files of `model` where the disk can."""
    manifest = check_folder(model, "model")
    with writing_folder(out, "model", manifest.model) as folder:
        for name in manifest.files:
            try:
                os.link(model / name, folder / name)
            except OSError:
                shutil.copyfile(model / name, folder / name)


def _validation_sets(codec: TextCodec) -> dict[str, Pairs]:
    def pairs(split: str) -> Pairs:
        sides = (read_lines(codec.text_file(split, side)) for side in (codec.source, codec.target))
        return list(zip(*sides, strict=True))

    valid = pairs("valid")
    if not read_json(codec.folder / "report.json")["handful"]:
        return {_VALID: valid}
    corrections = pairs("train")
    if corrections == valid:
        return {_CORRECTIONS: corrections}
    return {_VALID: valid, _CORRECTIONS: corrections, _BOTH: valid + corrections}
