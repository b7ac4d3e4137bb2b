"""Whether a model's translations of a file keep its placeholders, and its numbers' values.

Both are found here by plain patterns of their own, not by the code that protects them.
"""

import re
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

from fairseq_ext import Translator
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.text.languages import Language
from fairseq_ext.text.numbers import ascii_digits

_PLACEHOLDER = re.compile(r"%(?:\d+\$|\(\w+\))?[\d.]*l*[a-zA-Z]|\{\w*\}|\$\d+", re.ASCII)
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")


def lost_numbers(source: str, translation: str, languages: tuple[Language, Language]) -> list[str]:
    """A figure may be copied, or its value written in another way, with any scale word."""
    source, translation = ascii_digits(source), ascii_digits(translation)
    copied = Counter(_FIGURE.findall(translation))
    values = Counter(value for value, *_ in languages[1].numerals.values(translation))
    lost = []
    for figure in _FIGURE.finditer(source):
        end = languages[0].numerals.scale_end(source, figure.end())
        value = languages[0].numerals.value(source[figure.start() : end])
        if value is not None and values[value]:
            values[value] -= 1
        elif end == figure.end() and copied[figure[0]]:
            copied[figure[0]] -= 1
        else:
            lost.append(source[figure.start() : end])
    return lost


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()
    translator = Translator.load(args.model)
    for path in args.sources:
        reviews = translator.review(read_lines(path))
        with_placeholders = [review for review in reviews if _PLACEHOLDER.search(review["source"])]
        intact = sum(
            Counter(_PLACEHOLDER.findall(review["source"]))
            == Counter(_PLACEHOLDER.findall(review["translation"]))
            for review in with_placeholders
        )
        unaided = sum("repaired_span" not in review["flags"] for review in with_placeholders)
        with_numbers = [review for review in reviews if _FIGURE.search(review["source"])]
        wrong = [
            (lost, review)
            for review in with_numbers
            if (lost := lost_numbers(review["source"], review["translation"], translator.languages))
        ]
        print(f"{path}: of {len(with_placeholders)} lines with placeholders, {intact} are intact")
        print(
            f"  and {unaided} needed no repair; {len(wrong)} of {len(with_numbers)} lose a number"
        )
        for lost, review in wrong:
            print(f"  {lost}: {review['source']}\n    {review['translation']}")


if __name__ == "__main__":
    main()
