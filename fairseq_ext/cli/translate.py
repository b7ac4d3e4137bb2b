"""Translate standard input, one line out for each line in."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_ext.cli.common import add_encoding, filter_lines, positive


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model folder")
    parser.add_argument("--beam", type=positive, default=4, metavar="N", help="(default: 4)")
    parser.add_argument(
        "--lenpen", type=float, default=1.0, help="above 1 favours longer output (default: 1)"
    )
    parser.add_argument("--cpu", action="store_true", help="even if there is a GPU")
    add_encoding(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from tqdm import tqdm

    from fairseq_ext.pipeline.translator import Translator

    translator = Translator.load(args.model, "cpu" if args.cpu else None)
    quiet = sys.stdout.isatty() or not sys.stderr.isatty()
    with tqdm(desc="translating", unit=" lines", delay=2, disable=quiet) as progress:

        def translate(block: list[str]) -> list[str]:
            translations = translator.translate(block, args.beam, args.lenpen)
            progress.update(len(block))
            return translations

        filter_lines(translate, args.encoding)
