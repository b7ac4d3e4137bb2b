"""The one way from raw text to raw text, for every engine.

raw line → layout and protected spans → sentences → repaired spelling → engine → spans put back
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import regex

from fairseq_ext.text.languages import Language
from fairseq_ext.translation.assembly import Part
from fairseq_ext.translation.attention import Links
from fairseq_ext.translation.casing import Case
from fairseq_ext.translation.confidence import confidence, doubts
from fairseq_ext.translation.cutting import halves
from fairseq_ext.translation.engines.base import Engine, Search
from fairseq_ext.translation.hiding import hide_names, join_neighbours
from fairseq_ext.translation.line import Item, Line, has_letters
from fairseq_ext.translation.names import NameFinder
from fairseq_ext.translation.repair import repair
from fairseq_ext.translation.sentence import Sentence
from fairseq_ext.translation.spelling import Speller

_MOST_CHARACTERS_IN_A_PIECE = 30
# A corpus with so many full stops among its pieces has hardly a line without one.
_FREQUENT_STOPS = math.log(0.05)
_ELLIPSIS = regex.compile(r"(?r)\.{3,}|…+")  # matched backwards from the end
_ENDS_IN_MARK = regex.compile(r"(?r)[\p{Term}…][\p{P}]*$")


class TextPath:
    def __init__(self, engine: Engine, languages: tuple[Language, Language]) -> None:
        self._engine, self._tokenizer, self._languages = engine, engine.tokenizer, languages
        self._speller = Speller(languages[0], engine.tokenizer)
        self._names = NameFinder(languages[0], engine.tokenizer)
        stop = languages[0].full_stop
        self._needs_a_stop = bool(stop) and engine.tokenizer.log_probability(stop) > _FREQUENT_STOPS

    def prepare(self, line: Line, start: int, end: int) -> list[Sentence]:
        """Make a sentence ready for the model, in several parts if it is too long.

        There are no parts if the model knows none of its words.
        """
        longest = self._tokenizer.longest_source
        if end - start <= _MOST_CHARACTERS_IN_A_PIECE * longest:
            sentence = self._sentence(line, start, end)
            if not has_letters(sentence.text):
                return []
            if end - start == 1 or (
                len(sentence.items) <= self._tokenizer.placeholders
                and len(self._tokenizer.encode(sentence.model_input)) <= longest
            ):
                return [sentence]
        ranges = halves(line, start, end, self._languages[0])
        parts = [part for half in ranges for part in self.prepare(line, *half)]
        for part in parts[:-1]:
            part.ending = self._languages[1].comma
        return parts

    def translate(self, sentences: Sequence[Sentence], search: Search) -> None:
        """Give each sentence its hypothesis, searching again for those that lose an item."""
        target = self._languages[1]
        while sentences:
            groups: dict[Search, list[Sentence]] = {}
            with_attention = replace(search, attention=True)
            wider = replace(with_attention, beam=2 * search.beam)
            for s in sentences:
                own = wider if s.is_hard else with_attention if s.has_tags else search
                groups.setdefault(own, []).append(s)
            for own, group in groups.items():
                found = self._engine.translate([s.model_input for s in group], own)
                for sentence, hypotheses in zip(group, found, strict=True):
                    sentence.choose(hypotheses, target)
            sentences = [sentence for sentence in sentences if sentence.prepare_retry(target)]

    def finish(self, line: Line, sentence: Sentence) -> Part:
        """Repair a sentence's hypothesis, and say what had to be repaired."""
        repaired, links = repair(sentence, self._languages), None
        if sentence.has_tags:
            source = line.text[sentence.start : sentence.end]
            links = Links.of(sentence.hypothesis, source, repaired.text, self._languages[1])
        flags = repaired.flags + doubts(sentence)
        translated = sentence.start, sentence.end, repaired.text, repaired.items
        return Part(*translated, links, flags, confidence([sentence]))

    def _sentence(self, line: Line, start: int, end: int) -> Sentence:
        source, target = self._languages
        text, case = self._speller.respell(line.text[start:end])
        items = line.items_in(start, end)
        text, items = hide_names(text, items, self._names.find(text))
        text, items = join_neighbours(text, items, source)
        ending = None
        if ellipsis := _ELLIPSIS.match(line.text, start, end):
            ending = ellipsis[0]
        elif text.endswith((",", "，", "،")):
            ending = target.comma
        elif text.endswith((":", "：")):
            ending = target.colon
        elif source.full_stop and not _ENDS_IN_MARK.search(text):  # a heading, a cell or a label
            ending = ""
            text += source.full_stop if self._needs_a_stop else ""
        shown = [item for item in items if self._can_read(item, case)]
        return Sentence(start, end, text, items, case, shown, ending, line.has_tags_in(start, end))

    def _can_read(self, item: Item, case: Case) -> bool:
        """A model translates better with a number or a term in sight, and often gets it right."""
        if item.kind == "term":
            return case is Case.USUAL and not self._names.find(item.raw)
        return item.is_plain_number and self._tokenizer.can_translate(item.text)
