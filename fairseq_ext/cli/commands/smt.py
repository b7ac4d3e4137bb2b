"""Phrase-based translation: alignments, tables, language model, tuning and decoding."""

from argparse import ArgumentParser

from fairseq_ext.cli import smt_building, smt_rebuilding, smt_running


def add_arguments(parser: ArgumentParser) -> None:
    steps = parser.add_subparsers(title="steps", metavar="STEP", required=True)
    for module in (smt_building, smt_rebuilding, smt_running):
        for name, add_step in module.STEPS.items():
            summary = add_step.__doc__
            add_step(steps.add_parser(name, help=summary, description=summary))
