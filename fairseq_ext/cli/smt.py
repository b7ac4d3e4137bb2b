"""Phrase-based translation: alignments, tables, language model, tuning and decoding."""

from argparse import ArgumentParser


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_subparsers(metavar="STEP", required=True)
