"""The steps of `smt` that go from text to an untuned system."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_ext.cli.common import add_encoding, add_seed, check_output, positive
from fairseq_ext.cli.smt_arguments import add_data, add_pairs, add_path
from fairseq_ext.errors import InputError, counted
from fairseq_ext.formats.output import protect_inputs
from fairseq_ext.phrase_based.orientations import MODELS


def _tokens(parser: ArgumentParser) -> None:
    """Write a prepared corpus as files of tokens, which the other steps read."""
    add_data(parser)
    parser.add_argument(
        "--mono", type=Path, nargs="*", default=[], metavar="FILE", help="more raw target text"
    )
    add_encoding(parser)
    add_path(parser, "--out", "DIR")
    parser.set_defaults(run=_write_tokens)


def _write_tokens(args: Namespace) -> None:
    from fairseq_ext.phrase_based.tokens import write_tokens

    protect_inputs(args.out, args.mono)
    print(counted(write_tokens(args.data, args.mono, args.out, args.encoding), "monolingual line"))


def _align(parser: ArgumentParser) -> None:
    """Link the words of sentence pairs."""
    add_pairs(parser)
    parser.add_argument(
        "--links", type=Path, metavar="FILE", help="check and use these Pharaoh links instead"
    )
    parser.add_argument("--thorough", action="store_true", help="sample for twice as long")
    add_seed(parser)
    add_path(parser, "--out", "FILE")
    parser.set_defaults(run=_write_links)


def _write_links(args: Namespace) -> None:
    from fairseq_ext.alignment.words import align
    from fairseq_ext.hardware import default_cores
    from fairseq_ext.phrase_based.corpus import read_pairs
    from fairseq_ext.phrase_based.links import read_links, write_links

    check_output(args.out, args.src, args.tgt)
    sides = read_pairs(args.src, args.tgt)
    if args.links:
        links = read_links(args.links, *sides)
    else:
        links = align(*sides, args.seed, default_cores(), is_quick=not args.thorough)
    write_links(args.out, links)
    print(counted(sum(map(len, links)), "link"), "in", counted(len(links), "sentence pair"))


def _tables(parser: ArgumentParser) -> None:
    """Write the phrase table and the three reordering tables."""
    add_pairs(parser)
    add_path(parser, "--align", "FILE", "Pharaoh links: source-target, from 0")
    add_path(parser, "--out", "DIR")
    parser.set_defaults(run=_write_tables)


def _write_tables(args: Namespace) -> None:
    from fairseq_ext.phrase_based.corpus import read_pairs
    from fairseq_ext.phrase_based.links import read_links
    from fairseq_ext.phrase_based.tables import write_tables

    sides = read_pairs(args.src, args.tgt)
    print(counted(write_tables(*sides, read_links(args.align, *sides), args.out), "phrase pair"))


def _lm(parser: ArgumentParser) -> None:
    """Estimate a Kneser-Ney language model."""
    parser.add_argument("text", type=Path, nargs="+", metavar="FILE", help="target tokens")
    parser.add_argument(
        "--order", type=int, choices=range(1, 11), default=5, metavar="N", help="(default: 5)"
    )
    add_path(parser, "--out", "FILE", "in ARPA format; FILE.npz is a copy that loads faster")
    parser.set_defaults(run=_write_language_model)


def _write_language_model(args: Namespace) -> None:
    from fairseq_ext.ngrams.arpa import write_arpa
    from fairseq_ext.ngrams.model import NgramModel
    from fairseq_ext.ngrams.snapshot import write_snapshot
    from fairseq_ext.phrase_based.corpus import read_text

    check_output(args.out, *args.text)
    model = NgramModel.estimate(read_text(args.text), args.order)
    write_arpa(model, args.out)
    write_snapshot(model, args.out)
    sizes = (counted(len(level.keys), f"{n}-gram") for n, level in enumerate(model.levels, 1))
    print(", ".join(sizes))


def _config(parser: ArgumentParser) -> None:
    """Write a moses.ini with Moses's default weights."""
    add_path(parser, "--tables", "DIR", "from `smt tables`")
    add_path(parser, "--lm", "FILE")
    parser.add_argument("--reordering", choices=MODELS, help="(default: distance only)")
    parser.add_argument(
        "--rebuilt", type=Path, metavar="TABLE", help="to use in place of that model's table"
    )
    parser.add_argument(
        "--no-default-scores",
        action="store_true",
        help="charge nothing for a missing rule, rather than the corpus-wide distribution",
    )
    parser.add_argument(
        "--stack",
        type=positive,
        default=200,
        metavar="N",
        help="hypotheses kept for each number of translated words (default: 200)",
    )
    add_path(parser, "--out", "INI")
    parser.set_defaults(run=_write_config)


def _write_config(args: Namespace) -> None:
    from fairseq_ext.formats.lines import read_lines
    from fairseq_ext.phrase_based.config import Config, Reordering
    from fairseq_ext.phrase_based.moses_ini import write_config
    from fairseq_ext.phrase_based.orientations import table_name
    from fairseq_ext.phrase_based.rows import read_rules
    from fairseq_ext.storage import check_folder

    check_folder(args.tables, "tables")
    for path in filter(None, (args.lm, args.rebuilt)):
        path.stat()
    table = None
    if args.reordering:
        path = args.rebuilt or args.tables / table_name(args.reordering)
        table = Reordering(args.reordering, path)
        next(read_rules(path, table.classes), None)  # refuses a table of another model
        if not args.no_default_scores:
            scores = args.tables / f"default-scores.{args.reordering}"
            table = table.with_default_scores("".join(read_lines(scores)), str(scores))
    elif args.rebuilt:
        raise InputError("--rebuilt needs --reordering, to say which model it is")
    check_output(args.out, args.lm, args.rebuilt, *args.tables.iterdir())
    write_config(Config(args.tables / "phrase-table", args.lm, table, stack=args.stack), args.out)


STEPS = {"tokens": _tokens, "align": _align, "tables": _tables, "lm": _lm, "config": _config}
