"""`fairseq-ext prepare` against the stock tools chained by hand, on Thai-Chinese text.

The given corpus is stretched to each size by joining pairs at random, so that no two lines
are the same. Both sides of the comparison use every core, cut both languages into words with
8,000 merges each, and end with fairseq's binary files. Run it on an idle machine.
"""

import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SIDE_BY_SIDE, Measurement, measure, side_by_side, stream_stretched

from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.hardware import usable_cores
from fairseq_ext.storage import write_lines

LANGUAGES = ("th", "zh")
MERGES = 8000


def write_corpus(prefixes: list[str], pairs: int, folder: Path) -> None:
    sides = [
        [line for prefix in prefixes for line in read_lines(Path(f"{prefix}.{lang}"))]
        for lang in LANGUAGES
    ]
    for lang, lines, stretched in zip(
        LANGUAGES, sides, stream_stretched(sides, pairs), strict=True
    ):
        write_lines(folder / f"train.{lang}", stretched)
        write_lines(folder / f"valid.{lang}", lines[:100])


def ours(folder: Path) -> Measurement:
    return measure(
        [
            *("fairseq-ext", "prepare", "-s", "th", "-t", "zh", "--train", folder / "train"),
            *("--valid", folder / "valid", "--test", folder / "valid", "--out", folder / "ours"),
            *("--granularity", "word+bpe", "--merges", MERGES),
        ]
    )


def stock(folder: Path) -> Measurement:
    script = Path(__file__).with_name("stock_prepare.sh")
    return measure(["bash", script, sys.executable, folder, MERGES, usable_cores()])


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="+", metavar="P", help="P.th and P.zh")
    parser.add_argument("--pairs", nargs="+", type=int, default=[50_000, 500_000])
    parser.add_argument("--no-stock", action="store_true", help="only our time and memory")
    args = parser.parse_args()

    rows = []
    for pairs in args.pairs:
        with TemporaryDirectory() as scratch:
            write_corpus(args.prefixes, pairs, Path(scratch))
            size = sum(path.stat().st_size for path in Path(scratch).glob("train.*")) / 1e6
            our = ours(Path(scratch))
            if args.no_stock:
                cells = [
                    f"{our.seconds:.1f}",
                    f"{our.cpu_seconds:.1f}",
                    f"{our.peak_megabytes:,.0f}",
                ]
            else:
                their = stock(Path(scratch))
                cells = [*side_by_side(their, our), f"{their.cpu_seconds / our.cpu_seconds:.2f}"]
        rows.append([f"{pairs:,}", f"{size:,.0f}", *cells])
    headings = ["s", "CPU s", "MB"] if args.no_stock else [*SIDE_BY_SIDE, "ratio of CPU time"]
    print(markdown_table(["pairs", "corpus MB", *headings], rows))


if __name__ == "__main__":
    main()
