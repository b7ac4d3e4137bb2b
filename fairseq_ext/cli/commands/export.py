"""Turn checkpoints into a model folder that needs nothing else."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_ext.cli.common import finite
from fairseq_ext.storage import Manifest


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "checkpoints", type=Path, nargs="+", metavar="CHECKPOINT", help="several are averaged"
    )
    parser.add_argument(
        "--data", type=Path, required=True, metavar="DIR", help="the folder it was trained on"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL")
    parser.add_argument("--reverse", action="store_true", help="the other direction of a gru_pair")
    parser.add_argument(
        "--lenpen", type=finite, default=1.0, help="for `translate` to use by default (default: 1)"
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from fairseq_ext.training.card import write_card
    from fairseq_ext.training.export import export

    export(args.checkpoints, args.data, args.out, args.reverse, args.lenpen)
    if Manifest.read(args.out).model:  # It may be an estimator.
        write_card(args.out, args.data)
