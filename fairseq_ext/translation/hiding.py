"""Changes which parts of a sentence are hidden from the model as items."""

import regex

from fairseq_ext.text.languages import Language
from fairseq_ext.text.sentences import Range
from fairseq_ext.translation.line import MARK, Item

# Items that touch, as in "%d/%d", or a list of them. In Chinese and Thai, a space touches too.
_RUNS = {
    spaced: regex.compile(rf"{MARK}(?:(?:[,、] ?{MARK}){{2,}}|[{space},/:=×–-]?{MARK})+")
    for spaced, space in [(True, ""), (False, " ")]
}


def hide_names(text: str, items: list[Item], names: list[Range]) -> tuple[str, list[Item]]:
    """Make an item of each name."""
    for start, end in reversed(names):
        items.insert(text.count(MARK, 0, start), Item("name", text[start:end], text[start:end]))
        text = text[:start] + MARK + text[end:]
    return text, items


def join_neighbours(text: str, items: list[Item], language: Language) -> tuple[str, list[Item]]:
    """Make one item of a run of them, which a model would only shuffle. Terms need reordering."""
    for run in reversed(list(_RUNS[language.spaced].finditer(text))) if items[1:] else ():
        first = text.count(MARK, 0, run.start())
        own = items[first : first + run[0].count(MARK)]
        if all(item.kind != "term" for item in own):
            between = run[0].split(MARK)
            parts = [part for pair in zip(between, own, strict=False) for part in pair]
            items[first : first + len(own)] = [Item.joining(parts)]
            text = text[: run.start()] + MARK + text[run.end() :]
    return text, items
