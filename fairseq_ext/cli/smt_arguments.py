"""Arguments that several steps of `smt` share."""

from argparse import ArgumentParser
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
