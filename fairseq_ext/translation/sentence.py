"""One sentence on its way through the model: what the model is shown, and what it must return."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

import regex

from fairseq_ext.text.numbers import Numerals, ascii_digits
from fairseq_ext.text.placeholders import PLACEHOLDERS
from fairseq_ext.translation.casing import Case
from fairseq_ext.translation.engines.base import Hypothesis
from fairseq_ext.translation.line import MARK, Item
from fairseq_ext.translation.loops import find_loop

_TRAILING = regex.compile(rf"(?<=\p{{Sentence_Terminal}})[ {PLACEHOLDERS}]++$")


def without_trailing(translation: str) -> str:
    """Drop the placeholders after the last stop, where a model puts those it found no place for."""
    return _TRAILING.sub("", translation)


@dataclass(slots=True)
class Sentence:
    start: int  # in its line's text
    end: int
    #: Respelt for the model, with `MARK` for each item.
    text: str
    items: list[Item]
    case: Case
    #: The numbers that the model reads. It sees a placeholder for each other item.
    shown: list[Item] = field(default_factory=list)
    #: The punctuation to end the translation with. None leaves that to the model.
    ending: str | None = None
    #: Whether a tag stands inside it.
    has_tags: bool = False
    #: Whether the model got a number wrong when it could read it.
    lost_a_number: bool = False
    hypothesis: Hypothesis = field(init=False)

    @property
    def hidden(self) -> dict[str, Item]:
        """The item that each placeholder stands for."""
        return dict(zip(PLACEHOLDERS, (i for i in self.items if i not in self.shown), strict=False))

    @property
    def model_input(self) -> str:
        text, placeholders = self.text, iter(PLACEHOLDERS)
        for item in self.items:
            text = text.replace(
                MARK, ascii_digits(item.raw) if item in self.shown else next(placeholders), 1
            )
        return text

    def choose(self, hypotheses: list[Hypothesis], numerals: Numerals) -> None:
        """Keep the best hypothesis among those that need the fewest repairs."""
        fewest = None
        for hypothesis in hypotheses:
            faults = int(find_loop(hypothesis) is not None)
            if self.items:
                faults += len(self.lost_numbers(hypothesis, numerals))
                text = without_trailing(hypothesis.text)
                faults += sum(text.count(mark) != 1 for mark in self.hidden)
            if fewest is None or faults < fewest:
                self.hypothesis, fewest = hypothesis, faults
            if not faults:
                return

    def lost_numbers(self, hypothesis: Hypothesis, numerals: Numerals) -> list[Item]:
        """The numbers that the model read, but that its translation lacks or repeats."""
        if not self.shown:
            return []
        wanted = Counter(Decimal(item.text) for item in self.shown)
        written = list(numerals.values(hypothesis.text))
        values = Counter(value for value, _ in written)
        # Words such as "one" have other uses, so only figures can be too many.
        figures = Counter(value for value, found in written if found[0][0].isdigit())
        wrong = {
            value for value, count in wanted.items() if not figures[value] <= count <= values[value]
        }
        return [item for item in self.shown if Decimal(item.text) in wrong]

    @property
    def needs_attention(self) -> bool:
        """Whether anything must be placed by what the model attended to."""
        text = without_trailing(self.hypothesis.text)
        return self.has_tags or any(mark not in text for mark in self.hidden)
