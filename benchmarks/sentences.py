"""Sentence splitting against a treebank's, beside sentencex alone.

A treebank's sentences are joined five at a time. The score is F1 of the cuts between them.
"""

from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from pathlib import Path

import sentencex

from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.formats.conllu import read_conllu
from fairseq_ext.text.languages import get_language
from fairseq_ext.text.sentences import split_sentences
from fairseq_ext.text.trees import letters


def cuts(sentences: list[str]) -> set[int]:
    ends = list(accumulate(len(letters(sentence)) for sentence in sentences))
    return set(ends) - {0, ends[-1]}


def scores(split: Callable[[str], list[str]], paragraphs: list[list[str]], joint: str) -> list[str]:
    pairs = [(cuts(gold), cuts(split(joint.join(gold)))) for gold in paragraphs]
    right = sum(len(gold & found) for gold, found in pairs)
    wanted, made = (sum(map(len, side)) for side in zip(*pairs, strict=True))
    shares = right / max(made, 1), right / wanted, 2 * right / (made + wanted)
    return [f"{100 * share:.1f}" for share in shares]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("treebanks", type=Path, nargs="+", help="named as in UD: LANG_...")
    rows = []
    for path in parser.parse_args().treebanks:
        language = get_language(path.name.partition("_")[0])
        sentences = [sentence.text for sentence in read_conllu(path)]
        paragraphs = [sentences[start : start + 5] for start in range(0, len(sentences), 5)]
        splitters: dict[str, Callable[[str], list[str]]] = {
            "sentencex": partial(sentencex.segment, language.code),
            "ours": partial(split_sentences, language=language),
        }
        for name, split in splitters.items():
            rows.append([path.stem, name, *scores(split, paragraphs, language.sentence_separator)])
    print(markdown_table(["treebank", "splitter", "precision", "recall", "F1"], rows))


if __name__ == "__main__":
    main()
