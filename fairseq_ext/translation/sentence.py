"""One sentence on its way through the model: what the model is shown, and what it must return."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

import regex

from fairseq_ext.text.languages import Language
from fairseq_ext.text.numbers import ascii_digits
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
    #: The numbers and terms that the model reads. It sees a placeholder for each other item.
    shown: list[Item] = field(default_factory=list)
    #: The punctuation to end the translation with. None leaves that to the model.
    ending: str | None = None
    #: Whether a tag stands inside it.
    has_tags: bool = False
    #: Whether the model got a number wrong when it could read it.
    lost_a_number: bool = False
    #: Whether it lost a placeholder, and so needs a wider search and the model's attention.
    is_hard: bool = False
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

    def choose(self, hypotheses: list[Hypothesis], target: Language) -> None:
        """Keep the best hypothesis among those that need the fewest repairs."""
        fewest = None
        for hypothesis in hypotheses:
            faults = int(find_loop(hypothesis) is not None)
            if self.items:
                text = without_trailing(hypothesis.text)
                faults += len(self._mistranslated(text, target))
                faults += sum(text.count(mark) != 1 for mark in self.hidden)
            if fewest is None or faults < fewest:
                self.hypothesis, fewest = hypothesis, faults
            if not faults:
                return

    def prepare_retry(self, target: Language) -> bool:
        """Change what the next search is given if the hypothesis lost an item, and say if so."""
        if not self.items:
            return False
        text = without_trailing(self.hypothesis.text)
        if wrong := self._mistranslated(text, target):
            self.shown = [item for item in self.shown if item not in wrong]
            self.lost_a_number |= any(item.kind == "number" for item in wrong)
            return True
        if self.is_hard or all(mark in text for mark in self.hidden):
            return False
        self.is_hard = True
        return True

    def _mistranslated(self, text: str, target: Language) -> list[Item]:
        """The items that the model read, but that its translation lacks or repeats."""
        wanted = Counter((item.kind, item.text) for item in self.shown)
        wrong = {
            (kind, written)
            for (kind, written), count in wanted.items()
            if not (_has_term if kind == "term" else _has_number)(text, written, count, target)
        }
        return [item for item in self.shown if (item.kind, item.text) in wrong]


def _has_term(text: str, term: str, count: int, language: Language) -> bool:
    if not language.spaced:
        return text.count(term) >= count
    return len(regex.findall(rf"(?<!\w){regex.escape(term)}(?!\w)", text)) >= count


def _has_number(text: str, number: str, count: int, language: Language) -> bool:
    """Words such as "one" have other uses, so only figures can be too many."""
    values = language.numerals.values(text)
    firsts = [text[start] for value, start, _ in values if value == Decimal(number)]
    return sum(map(str.isdigit, firsts)) <= count <= len(firsts)
