"""How a model's BLEU changes when the same sentences are typed in other ways."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

from fairseq_ext import Translator
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.evaluation.metrics import Metrics
from fairseq_ext.formats.lines import read_aligned

RESPELLINGS: dict[str, Callable[[str], str]] = {
    "as given": str,
    "curly apostrophes": lambda line: line.replace("'", "’"),
    "capitals": str.upper,
    "lower case": str.lower,
    "no full stop": lambda line: line.removesuffix("."),
    "title case": lambda line: " ".join(word[:1].upper() + word[1:] for word in line.split()),
}


def in_twos(lines: list[str], separator: str) -> list[str]:
    return [separator.join(lines[start : start + 2]) for start in range(0, len(lines), 2)]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    for name in ("model", "sources", "references"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    sources, references = read_aligned([args.sources, args.references])
    translator = Translator.load(args.model)
    target = translator.languages[1]
    bleu, joint = Metrics(target).bleu, target.sentence_separator

    found = {name: translator.translate(map(f, sources)) for name, f in RESPELLINGS.items()}
    scores = {name: bleu.corpus_score(found[name], [references]).score for name in found}
    rows = [[name, f"{s:.2f}", f"{s - scores['as given']:+.2f}"] for name, s in scores.items()]
    # Joined references have more n-grams, so the base is the separate translations, joined.
    apart, together = (
        bleu.corpus_score(lines, [in_twos(references, joint)]).score
        for lines in (
            in_twos(found["as given"], joint),
            translator.translate(in_twos(sources, " ")),
        )
    )
    rows.append(["two sentences on a line", f"{together:.2f}", f"{together - apart:+.2f}"])
    print(markdown_table(["source", "BLEU", "change"], rows))
    alone = [translator.translate([line])[0] for line in sources]
    changed = sum(map(str.__ne__, alone, found["as given"], strict=True))
    print(f"\n{changed} lines change when translated alone")


if __name__ == "__main__":
    main()
