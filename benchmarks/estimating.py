"""Speed and memory of `fairseq-ext qe predict` with each estimator of a recipe's folder.

The time for one pair is start-up, and is taken off the time for the rest.
"""

from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import measure

from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import write_lines


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("estimators", type=Path, nargs="+", metavar="QE_MODEL")
    parser.add_argument("--text", required=True, metavar="P", help="P.src and P.mt")
    parser.add_argument("--pairs", type=int, default=10_000)
    args = parser.parse_args()
    sides = {side: read_lines(Path(f"{args.text}.{side}")) for side in ("src", "mt")}
    rows = []
    with TemporaryDirectory() as scratch:
        files = ["--src", f"{scratch}/src", "--mt", f"{scratch}/mt"]
        for estimator in args.estimators:
            runs = []
            for pairs in (1, args.pairs):
                for side, lines in sides.items():
                    write_lines(Path(scratch, side), lines[:pairs])
                runs.append(measure(["fairseq-ext", "qe", "predict", estimator, *files]))
            one, many = runs
            speed = (min(args.pairs, len(sides["src"])) - 1) / (many.seconds - one.seconds)
            figures = f"{one.seconds:.1f}", f"{speed:,.0f}", f"{many.peak_megabytes:,.0f}"
            rows.append([str(estimator), *figures])
    print(markdown_table(["estimator", "start-up s", "pairs/s", "MB"], rows))


if __name__ == "__main__":
    main()
