"""Repairs that need several lines to be sure of: Uyghur's script, and spaces between words."""

from collections import Counter

from fairseq_ext.formats.sampling import sample
from fairseq_ext.text import defects
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.languages.uyghur_scripts import in_script_of

#: How many consecutive lines are judged together.
BLOCK_LINES = 5000

# Where most lines are cut into words, all are taken to be. Where few look so, that is chance.
_MOST_SEGMENTED, _FEW_SEGMENTED = 0.6, 0.15


def repair_lines(rules: Rules, lines: list[str], repairs: Counter[str]) -> list[str]:
    """Normalise lines, in the corpus's script and without the spaces of a word segmenter.

    `repairs` counts the lines by what was done to them.
    """
    language = rules.language

    def changed(what: str, new: list[str]) -> list[str]:
        repairs[what] += sum(map(str.__ne__, lines, new, strict=True))
        return new

    if language.code == "ug":
        lines = changed(f"converted to {language.scripts[0]} script", in_script_of(language, lines))
    lines = list(map(rules.normalize, lines))
    verdicts = [defects.looks_segmented(line, language) for line in sample(lines, 200)]
    share = verdicts.count(True) / max(len(verdicts) - verdicts.count(None), 1)
    if share > _FEW_SEGMENTED and verdicts.count(True) > 2:
        joined = [
            defects.join_segmented(line, language)
            if share > _MOST_SEGMENTED or defects.looks_segmented(line, language)
            else line
            for line in lines
        ]
        lines = changed(f"of {language.tag} freed of spaces between words", joined)
    return lines
