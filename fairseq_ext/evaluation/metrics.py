"""sacrebleu's metrics, set up for a language."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from sacrebleu.metrics import BLEU, CHRF, TER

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
        bleu.tokenizer = lambda line: " ".join(word for word in words.split(line) if word != SPACE)
        bleu.tokenizer_signature = name
        return bleu

    @cached_property
    def chrf(self) -> CHRF:
        return CHRF()

    @cached_property
    def ter(self) -> TER:
        """TER counts words between spaces, so a language without them borrows BLEU's tokens."""
        ter = TER()
        if not self._language.spaced or self._language.bleu_tokenizer == "char":
            ter.tokenizer = lambda line: self.bleu.tokenizer(line.lower())
            ter.tokenizer_signature = self.bleu.tokenizer_signature
        return ter

    def statistics(self, hypotheses: list[str], references: list[str]) -> dict[str, int]:
        """Counts for BLEU and chrF that can be summed over batches and processes."""
        counts = {}
        for name in ("bleu", "chrf"):
            rows = getattr(self, name)._extract_corpus_statistics(hypotheses, [references])
            for index, column in enumerate(zip(*rows, strict=True)):
                counts[f"_{name}_{index:02}"] = sum(column)
        return counts

    def from_statistics(self, name: str, totals: Mapping[str, Any]) -> float:
        """The corpus score for "bleu" or "chrf", given summed `statistics`."""
        counts = [int(totals[key]) for key in sorted(totals) if key.startswith(f"_{name}_")]
        return getattr(self, name)._compute_score_from_stats(counts).score
