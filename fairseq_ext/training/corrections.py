"""Teaches a handful of corrections in the form in which `translate` will show them to the model.

A model never sees a user's line. It sees one sentence at a time, respelt, with placeholders for
codes and names. Having learnt the whole line by heart, it would not recognise those.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import regex

from fairseq_ext.corpus.indexed import MADE_PAIRS, IndexedText, write_dataset
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.text.languages import Language
from fairseq_ext.text.sentences import split_sentences
from fairseq_ext.translation.cutting import find_sentences
from fairseq_ext.translation.engines.base import Engine, Found, Pieces, Search, Tokenizer
from fairseq_ext.translation.line import Line
from fairseq_ext.translation.path import TextPath
from fairseq_ext.translation.sentence import Sentence

#: The end of a clause, and failing that of a word. Assembly puts any space there back.
_JOINTS = regex.compile(r"\p{Term}[\p{Pe}\p{Pf}]*+(?!\d)"), regex.compile(r"(?<=\S)(?= )")


class _Reader(Engine):
    """Lends a tokeniser to the text path, which is never asked to translate."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    def search(self, sources: list[Pieces], search: Search) -> list[list[Found]]:
        raise NotImplementedError


def write_as_shown(codec: TextCodec, source: Tokenizer, target: Tokenizer) -> None:
    """Write a data folder's training pairs again, a sentence at a time.

    Each pair's first sentence takes its place in `train`, and any others become synthetic pairs.
    """
    sides = codec.source, codec.target
    languages = codec.source.language, codec.target.language
    path = TextPath(_Reader(source), languages)
    firsts: list[tuple[str, str]] = []
    others: list[tuple[str, str]] = []
    texts = (read_lines(codec.text_file("train", side)) for side in sides)
    for raw, translation in zip(*texts, strict=True):
        line = Line.parse(raw, *languages, [])
        ranges = find_sentences(line, languages[0])
        sentences = [sentence for span in ranges for sentence in path.prepare(line, *span)]
        shown = list(_pair_up(line, sentences, translation, languages[1])) if sentences else []
        first, *rest = shown or [(raw, translation)]
        firsts.append(first)
        others += rest
    for name, pairs in {"train": firsts, MADE_PAIRS: others}.items():
        for index, tokenizer in enumerate((source, target) if pairs else ()):
            pieces = IndexedText.of([tokenizer.encode(pair[index]) for pair in pairs])
            write_dataset(codec.dataset(name, sides[index]), [pieces], sides[index].vocabulary)


def _inner(line: Line, sentences: Sequence[Sentence], translation: str) -> str:
    """Leave out what the text path writes itself: paired tags, list marks and the like."""
    pairs = list(line.pairs)
    for pair in pairs:
        pairs += pair.children
        translation = translation.replace(pair.opening.raw, "", 1).replace(pair.closing.raw, "", 1)

    def written(places: range) -> str:
        return "".join(line.items[n].text if n in line.items else line.text[n] for n in places)

    before, after = range(sentences[0].start), range(sentences[-1].end, len(line.text))
    return translation.removeprefix(written(before)).removesuffix(written(after))


def _pair_up(
    line: Line, sentences: Sequence[Sentence], translation: str, language: Language
) -> Iterator[tuple[str, str]]:
    translation = _inner(line, sentences, translation)
    parts = split_sentences(translation, language)
    if len(parts) != len(sentences):
        parts = _divide(translation, [sentence.end - sentence.start for sentence in sentences])
    for sentence, part in zip(sentences, parts, strict=False):
        for placeholder, item in sentence.hidden.items():
            part = part.replace(item.text if item.text in part else item.raw, placeholder, 1)
        yield sentence.model_input, part.strip()


def _divide(text: str, sizes: Sequence[int]) -> list[str]:
    """Cut a text at joints, into parts as nearly in proportion to `sizes` as may be, or none."""
    cuts = [0]
    for size in accumulate(sizes[:-1]):
        wanted = len(text) * size / sum(sizes)
        choices = [
            (abs(joint.end() - wanted) + rank * len(text) / 4, joint.end())
            for rank, kind in enumerate(_JOINTS)
            for joint in kind.finditer(text)
            if cuts[-1] + 1 < joint.end() < len(text)
        ]
        if not choices:
            return []
        cuts.append(min(choices)[1])
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]
