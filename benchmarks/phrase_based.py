"""How long `smt align` and `smt tables` take, and how fast `smt decode` translates.

Run it on an idle machine. Times include start-up, except where loading is taken out.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from measure import measure

from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import write_lines

SMT = ["fairseq-ext", "smt"]


def time_alignment(args: Namespace) -> str:
    run = measure([*SMT, "align", "--src", args.src, "--tgt", args.tgt, "--out", args.align])
    return f"{run.output.strip()}: {run.seconds:.1f} s, {run.peak_megabytes:,.0f} MB"


def time_tables(args: Namespace) -> str:
    files = {side: read_lines(getattr(args, side)) for side in ("src", "tgt", "align")}
    rows = []
    for size in [100, *args.pairs]:  # The first run only fills the compiler's cache.
        chosen = sorted(Random(1).sample(range(len(files["src"])), size))
        words = sum(len(files["src"][number].split()) for number in chosen)
        with TemporaryDirectory() as scratch:
            for side, lines in files.items():
                write_lines(Path(scratch, side), (lines[number] for number in chosen))
            options = (f"--{side}={scratch}/{side}" for side in files)
            run = measure([*SMT, "tables", *options, f"--out={scratch}/tables"])
        figures = f"{run.seconds:.1f}", f"{run.peak_megabytes:,.0f}"
        rows.append([f"{size:,}", f"{words:,}", run.output.split()[0], *figures])
    return markdown_table(["pairs", "source words", "phrase pairs", "seconds", "MB"], rows[1:])


def time_decoding(args: Namespace) -> str:
    lines = read_lines(args.text)
    rows = []
    with TemporaryDirectory() as scratch:
        write_lines(first := Path(scratch, "first"), lines[:1])
        write_lines(every := Path(scratch, "every"), lines * args.repeat)
        measure([*SMT, "decode", "--config", args.config], stdin=first)  # fills the cache
        for threads in args.threads:
            command = [*SMT, "decode", "--config", args.config, "--threads", threads]
            loading, run = (measure(command, stdin=path) for path in (first, every))
            speed = len(lines) * args.repeat / (run.seconds - loading.seconds)
            figures = f"{loading.seconds:.1f}", f"{speed:,.0f}", f"{run.peak_megabytes:,.0f}"
            rows.append([str(threads), *figures])
    return markdown_table(["threads", "seconds to load", "sentences/s after that", "MB"], rows)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(required=True)
    align, tables = steps.add_parser("align"), steps.add_parser("tables")
    align.set_defaults(run=time_alignment)
    for side in ("src", "tgt", "align"):
        align.add_argument(side, type=Path)
        tables.add_argument(side, type=Path)
    tables.add_argument("--pairs", nargs="+", type=int, default=[27_500, 55_000, 110_000])
    tables.set_defaults(run=time_tables)

    decode = steps.add_parser("decode")
    decode.add_argument("config", type=Path)
    decode.add_argument("text", type=Path, help="source tokens")
    decode.add_argument("--repeat", type=int, default=5)
    decode.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    decode.set_defaults(run=time_decoding)
    args = parser.parse_args()
    print(args.run(args))


if __name__ == "__main__":
    main()
