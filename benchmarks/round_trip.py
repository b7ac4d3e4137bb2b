"""Checks that every line of real files comes back exactly, at every granularity.

A file's language is its suffix unless --lang is given.
"""

from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

from fairseq_ext.formats.lines import read_lines
from fairseq_ext.text.codec import GRANULARITIES, Rules
from fairseq_ext.text.subwords import Subwords, join_pieces, learn_merges


def damaged_lines(raw: list[str], rules: Rules) -> list[int]:
    lines = list(map(rules.normalize, raw))
    sentences = list(map(rules.tokenizer.split, lines))
    if rules.uses_bpe:
        counts = Counter(word for words in sentences[:2000] for word in words)
        split = Subwords(learn_merges(counts, 1000)).split
        sentences = [[piece for word in words for piece in split(word)] for words in sentences]
    restored = (rules.tokenizer.join(join_pieces(" ".join(pieces))) for pieces in sentences)
    return [n for n, pair in enumerate(zip(lines, restored, strict=True), 1) if pair[0] != pair[1]]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--lang")
    args = parser.parse_args()
    lines = damaged = 0
    for path in args.files:
        raw = read_lines(path)
        lines += len(raw)
        for granularity in GRANULARITIES:
            for number in damaged_lines(raw, Rules(args.lang or path.suffix[1:], granularity)):
                print(f"{path}:{number}: damaged as {granularity}")
                damaged += 1
    print(f"{lines:,} lines, {damaged} damaged")
    raise SystemExit(damaged > 0)


if __name__ == "__main__":
    main()
