"""Breaks clean corpora, and reports what `fairseq-ext prepare` makes of each copy.

With `--epochs`, it also trains on the copy whose targets were exchanged, with and without the
check, and on its good pairs alone. `P`'s folder must then have `valid` and `test` files too.
"""

import csv
import random
import re
import subprocess
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from sacrebleu.metrics import BLEU

from fairseq_ext import Translator
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.formats.lines import read_aligned
from fairseq_ext.storage import write_lines

NOISE = 0.2


class Experiment:
    def __init__(self, corpus: str, scratch: Path) -> None:
        source, target, prefix = corpus.split(":", 2)
        self.prefix, self.languages, self.scratch = Path(prefix), (source, target), scratch
        self.sources, self.targets = self.read(self.prefix.name)
        rng, size = random.Random(1), len(self.sources)
        self.shuffled = rng.sample(self.targets, size)
        chosen = rng.sample(range(size), round(NOISE * size))
        self.noisy = list(self.targets)
        for here, there in zip(chosen, [*chosen[1:], chosen[0]], strict=True):
            self.noisy[here] = self.targets[there]
        self.bad = {n for n in chosen if self.noisy[n] != self.targets[n]}

    def read(self, split: str) -> list[list[str]]:
        return read_aligned([self.prefix.with_name(f"{split}.{lang}") for lang in self.languages])

    def options(self, sources: list[str], targets: list[str], out: str) -> list[str]:
        for lang, lines in zip(self.languages, (sources, targets), strict=True):
            write_lines(self.scratch / f"corpus.{lang}", lines)
        paths = ["--train", f"{self.scratch}/corpus", "--out", f"{self.scratch}/{out}"]
        return ["-s", self.languages[0], "-t", self.languages[1], *paths]

    def prepare(self, targets: list[str]) -> set[int] | str:
        """Return the numbers of the pairs dropped for any reason, or where the run stopped."""
        command = ["fairseq-ext", "prepare", *self.options(self.sources, targets, "data")]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if stop := re.search(r":(\d+): the sides don't translate", done.stderr):
            return f"stops at {int(stop[1]):,}"
        done.check_returncode()
        with (self.scratch / "data/dropped.tsv").open(encoding="utf-8-sig", newline="") as file:
            return {int(row["line"]) - 1 for row in csv.DictReader(file, dialect="excel-tab")}

    def row(self) -> list[str]:
        size, targets = len(self.targets), self.targets
        good = set(range(size)) - self.bad

        def outcome(found: set[int] | str, among: set[int]) -> str:
            return found if isinstance(found, str) else f"{len(found & among) / len(among):.1%}"

        def shifted(start: int) -> list[str]:
            return [*targets[:start], *targets[start + 1 :], targets[start]]

        copies = [targets, self.shuffled, shifted(0), shifted(size // 2)]
        cells = [outcome(self.prepare(copy), set(range(size))) for copy in copies]
        cells[-1] += f" of {size // 2 + 1:,}"
        noisy = self.prepare(self.noisy)
        name = f"{self.prefix.parent.name}, {size:,} pairs"
        return [name, *cells, outcome(noisy, self.bad), outcome(noisy, good)]

    def bleu(self, out: str, numbers: list[int], epochs: int, *options: str) -> str:
        sources, targets = ([side[n] for n in numbers] for side in (self.sources, self.noisy))
        held_out = [f"--{split}={self.prefix.with_name(split)}" for split in ("valid", "test")]
        arguments = [*self.options(sources, targets, out), *held_out, *options]
        command = ["fairseq-ext", "recipe", "train", *arguments, f"--epochs={epochs}"]
        subprocess.run([*command, "--", "--r-drop", "0"], check=True, stdout=subprocess.DEVNULL)
        tests, references = self.read("test")
        translator = Translator.load(self.scratch / out / "model")
        metric = BLEU(tokenize=translator.languages[1].bleu_tokenizer)
        return f"{metric.corpus_score(translator.translate(tests), [references]).score:.2f}"

    def training_row(self, epochs: int) -> list[str]:
        every = list(range(len(self.sources)))
        return [
            self.bleu("good", [n for n in every if n not in self.bad], epochs),
            self.bleu("checked", every, epochs),
            self.bleu("unchecked", every, epochs, "--no-alignment-check"),
        ]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", metavar="SOURCE:TARGET:P")
    parser.add_argument("--epochs", type=int, help="train for so many, instead of the other table")
    args = parser.parse_args()
    rows = []
    for corpus in args.corpora:
        with TemporaryDirectory() as scratch:
            experiment = Experiment(corpus, Path(scratch))
            rows.append(experiment.training_row(args.epochs) if args.epochs else experiment.row())
    headings = ["corpus", "clean: lost", "shuffled", "shifted", "shifted from the middle"]
    headings += ["exchanged: bad pairs lost", "good pairs lost"]
    training = ["BLEU on the good pairs alone", "with the check", "without it"]
    print(markdown_table(training if args.epochs else headings, rows))


if __name__ == "__main__":
    main()
