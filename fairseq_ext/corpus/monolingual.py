"""Reads monolingual text, without anything that would give a reference away."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_ext.corpus.repairing import BLOCK_LINES, repair_lines
from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.formats.sampling import sample
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.text.languages.uyghur_scripts import in_script_of
from fairseq_ext.text.sentences import has_words, split_sentences


def read_monolingual(paths: Sequence[Path], data: TextCodec, encoding: str) -> list[str]:
    """Read the `usable_lines` of some files."""
    return usable_lines(((path, read_lines(path, encoding)) for path in paths), data)


def usable_lines(texts: Iterable[tuple[Path, list[str]]], data: TextCodec) -> list[str]:
    """Return lines of the target language, normalised and repaired as `prepare` does, each once.

    Left out are lines in another script, and those that share a column or a sentence with a
    validation or test reference of the data, whatever its letter case and spaces.
    """
    rules, language = data.target.rules, data.target.language

    def parts(line: str) -> set[str]:
        # Sentences are found by their capitals, which lower-cased text lacks.
        fields = {*line.split("\t"), *line.title().split("\t")}
        sentences = (sentence for field in fields for sentence in split_sentences(field, language))
        found = filter(has_words, [line, *fields, *sentences])
        return {rules.normalize(part).casefold().replace(" ", "") for part in found}

    references = (read_lines(data.text_file(name, data.target)) for name in ("valid", "test"))
    held_out = {part for lines in references for line in lines for part in parts(line)}
    kept: list[str] = []
    for path, raw in texts:
        lines = in_script_of(language, list(filter(has_words, raw)))
        if not lines:
            raise InputError(f"{path} holds no text")
        own = [line for line in lines if not language.is_wrong_script(line)]
        some = sample(own)
        if len(own) <= len(lines) // 5 or (
            data.source.language.likeness(some) > language.likeness(some) + 0.25
        ):
            raise InputError(f"{path} is not text in {language.tag}")
        own = [line for line in own if held_out.isdisjoint(parts(line))]
        for start in range(0, len(own), BLOCK_LINES):
            kept += repair_lines(rules, own[start : start + BLOCK_LINES], Counter())
    return list(dict.fromkeys(kept))
