"""Labels a model's translations of parallel text, for a language that has no post-edits.

Each reference stands in for a post-edit. It differs from the translation more than an editor's
would, so the labels run high.
"""

from collections.abc import Callable
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.formats.parallel import read_corpus
from fairseq_ext.quality.edits import hter
from fairseq_ext.quality.examples import MOST_WORDS, Example
from fairseq_ext.quality.words import WordSplitter

Translate = Callable[[list[str]], list[str]]


def label_corpus(
    translate: Translate, path: Path, source: WordSplitter, target: WordSplitter, encoding: str
) -> list[Example]:
    corpus = read_corpus(path, source.language, target.language, encoding)
    rows = zip(
        *source.split_files(corpus.sources),
        *target.split_files(translate(corpus.sources), corpus.targets),
        strict=True,
    )
    examples = [
        Example(words, translation, reference, hter(translation, reference))
        for words, translation, reference in rows
        if words and reference and max(map(len, (words, translation, reference))) <= MOST_WORDS
    ]
    if not examples:
        raise InputError(f"{path} holds no pair of sentences")
    return examples
