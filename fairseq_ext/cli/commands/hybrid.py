"""Build a hybrid translator from a prepared corpus, step by step."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_ext.cli.common import add_encoding, add_seed, positive
from fairseq_ext.cli.smt_arguments import add_data, add_path
from fairseq_ext.formats.output import protect_inputs


def add_arguments(parser: ArgumentParser) -> None:
    steps = parser.add_subparsers(title="steps", metavar="STEP", required=True)
    for name, add_step in {"align": _align, "context": _context, "build": _build}.items():
        step = steps.add_parser(name, help=add_step.__doc__, description=add_step.__doc__)
        add_data(step)
        add_step(step)
        add_path(step, "--out", "DIR")


def _align(parser: ArgumentParser) -> None:
    """Link the pieces of the training pairs, in several ways."""
    parser.add_argument(
        "--views", type=int, choices=range(1, 5), default=4, metavar="N", help="1 to 4 (default: 4)"
    )
    parser.add_argument(
        "--samplers", type=positive, default=3, metavar="N", help="for each view (default: 3)"
    )
    add_seed(parser)
    parser.set_defaults(run=_write_links)


def _write_links(args: Namespace) -> None:
    from fairseq_ext.hybrid.aligning import write_views

    write_views(args.data, args.views, args.samplers, args.seed, args.out)


def _context(parser: ArgumentParser) -> None:
    """Train the network that predicts each source word's translation and place."""
    add_path(parser, "--links", "DIR", "from `hybrid align`")
    parser.add_argument("--encoder", help="a multilingual one to read with: a hub name or a folder")
    parser.add_argument("--epochs", type=positive, default=10, metavar="N", help="(default: 10)")
    add_seed(parser)
    parser.set_defaults(run=_write_context)


def _write_context(args: Namespace) -> None:
    from fairseq_ext.hybrid.context_training import train
    from fairseq_ext.hybrid.corpus import AlignedCorpus

    protect_inputs(args.out, [Path(args.encoder)] if args.encoder else [])
    train(AlignedCorpus.read(args.data, args.links), args.encoder, args.epochs, args.seed, args.out)


def _build(parser: ArgumentParser) -> None:
    """Extract phrases, estimate a language model, tune the weights, and write a model folder."""
    add_path(parser, "--links", "DIR", "from `hybrid align`")
    add_path(parser, "--context", "DIR", "from `hybrid context`")
    parser.add_argument(
        "--mono", type=Path, nargs="*", default=[], metavar="FILE",
        help="UTF-8 text in the target language, a sentence a line",
    )  # fmt: skip
    parser.add_argument(
        "--dictionary", type=Path, nargs="*", default=[], metavar="P", help="word lists"
    )
    parser.add_argument(
        "--rounds", type=positive, default=6, metavar="N", help="of tuning (default: 6)"
    )
    add_encoding(parser)
    parser.set_defaults(run=_write_model)


def _write_model(args: Namespace) -> None:
    from fairseq_ext.hybrid.building import build
    from fairseq_ext.hybrid.corpus import AlignedCorpus
    from fairseq_ext.hybrid.dictionary import read_entries
    from fairseq_ext.training.card import write_card

    protect_inputs(args.out, [*args.mono, *args.dictionary])
    corpus = AlignedCorpus.read(args.data, args.links)
    lists = [
        (path.name, read_entries(path, corpus.codec, args.encoding)) for path in args.dictionary
    ]
    build(corpus, args.context, args.mono, lists, args.rounds, args.out)
    write_card(args.out, args.data)
