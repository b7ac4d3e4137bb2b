"""`fairseq-ext translate` against fairseq-interactive on the same model, raw text in and out.

Times include start-up. Run it on an idle machine.
"""

from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SIDE_BY_SIDE, measure, side_by_side

from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import write_lines


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("text", type=Path, help="source lines; each size takes the first ones")
    parser.add_argument("--lines", nargs="+", type=int, default=[1, 2000, 20_000])
    args = parser.parse_args()
    commands = [
        [
            *("fairseq-interactive", args.model, "--user-dir=fairseq_ext", "--beam=4"),
            *("--path", args.model / "model.pt", "--buffer-size=2000", "--batch-size=64"),
        ],
        ["fairseq-ext", "translate", args.model],
    ]

    rows = []
    for size in args.lines:
        lines = read_lines(args.text)[:size]
        with TemporaryDirectory() as scratch:
            write_lines(source := Path(scratch, "source"), lines)
            their, our = (measure(command, stdin=source) for command in commands)
        rows.append([f"{len(lines):,}", *side_by_side(their, our)])
    print(markdown_table(["lines", *SIDE_BY_SIDE], rows))


if __name__ == "__main__":
    main()
