"""Arguments that several steps of `smt` share."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path


def add_path(parser: ArgumentParser, flag: str, metavar: str, help: str | None = None) -> None:
    parser.add_argument(flag, type=Path, required=True, metavar=metavar, help=help)


def add_pairs(parser: ArgumentParser) -> None:
    add_path(parser, "--src", "FILE", "source tokens, with spaces between them")
    add_path(parser, "--tgt", "FILE", "their translations")


def add_data(parser: ArgumentParser) -> None:
    add_path(parser, "--data", "DIR", "the folder from `fairseq-ext prepare`")


def add_config(parser: ArgumentParser) -> None:
    add_path(parser, "--config", "INI", "a moses.ini; its paths start from its own folder")


def add_seed(parser: ArgumentParser) -> None:
    def seed(text: str) -> int:
        if not text.isdecimal() or int(text) >= 1 << 31:
            raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to {(1 << 31) - 1}")
        return int(text)

    parser.add_argument("--seed", type=seed, default=1, metavar="N", help="(default: 1)")
