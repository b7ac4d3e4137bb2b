"""sacrebleu's metrics, set up for a language."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from sacrebleu.metrics import BLEU, CHRF, TER

from fairseq_ext.compat.sacrebleu import corpus_score, line_statistics, set_tokenizer
from fairseq_ext.text.languages import Language
from fairseq_ext.text.tokens import SPACE, Tokenizer


class Metrics:
    def __init__(self, language: Language) -> None:
        self._language = language

    @cached_property
    def bleu(self) -> BLEU:
        name = self._language.bleu_tokenizer
        if name not in self._language.segmenters:
            return BLEU(tokenize=name, force=True)
        # sacrebleu has no Thai tokeniser that works without a download.
        words = Tokenizer(self._language, "word", name)
        bleu = BLEU(tokenize="none", force=True)
        set_tokenizer(bleu, lambda line: " ".join(w for w in words.split(line) if w != SPACE), name)
        return bleu

    @cached_property
    def chrf(self) -> CHRF:
        return CHRF()

    @cached_property
    def ter(self) -> TER:
        """TER, which counts BLEU's tokens in a language without spaces."""
        ter = TER()
        if not self._language.spaced or self._language.bleu_tokenizer == "char":
            bleu = self.bleu
            set_tokenizer(ter, lambda line: bleu.tokenizer(line.lower()), bleu.tokenizer_signature)
        return ter

    def statistics(self, hypotheses: list[str], references: list[str]) -> dict[str, float]:
        """Return counts for BLEU and chrF that can be summed over batches and processes."""
        counts = {}
        for name in ("bleu", "chrf"):
            (rows,) = line_statistics(getattr(self, name), [references], [hypotheses])
            for index, column in enumerate(zip(*rows, strict=True)):
                counts[f"_{name}_{index:02}"] = sum(column)
        return counts

    def from_statistics(self, name: str, totals: Mapping[str, Any]) -> float:
        """Compute the corpus score for "bleu" or "chrf" from summed `statistics`."""
        counts = [int(totals[key]) for key in sorted(totals) if key.startswith(f"_{name}_")]
        return corpus_score(getattr(self, name), counts)
