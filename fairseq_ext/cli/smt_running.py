"""The steps of `smt` that tune a system, translate with it, and score it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from fairseq_ext.cli.common import add_encoding, add_seed, check_output, filter_lines, positive
from fairseq_ext.cli.smt_arguments import add_config, add_data, add_pairs, add_path
from fairseq_ext.errors import InputError
from fairseq_ext.formats.output import writing_text

_MOST_DERIVATIONS = 10_000


def _add_search(parser: ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument(
        "--threads", type=positive, metavar="N", help="(default: OMP_NUM_THREADS, or every core)"
    )


def _tune(parser: ArgumentParser) -> None:
    """Tune a system's weights on validation pairs, by batch MIRA."""
    _add_search(parser)
    add_pairs(parser)
    parser.add_argument("--rounds", type=positive, default=10, metavar="N", help="(default: 10)")
    add_seed(parser)
    add_path(parser, "--out", "DIR", "gets the tuned moses.ini")
    parser.set_defaults(run=_write_tuned)


def _write_tuned(args: Namespace) -> None:
    from fairseq_ext.phrase_based.corpus import read_pairs
    from fairseq_ext.phrase_based.decoder import Decoder
    from fairseq_ext.phrase_based.moses_ini import read_config
    from fairseq_ext.phrase_based.results import save_tuning
    from fairseq_ext.phrase_based.tuning import Round, tune

    sides = read_pairs(args.src, args.tgt)
    rounds: list[Round] = []
    for one in tune(
        Decoder(read_config(args.config), args.threads), *sides, args.rounds, args.seed
    ):
        print(f"round {len(rounds)}: BLEU {one.bleu:.2f}", flush=True)
        rounds.append(one)
        save_tuning(rounds, args.out)  # so that an interrupted run leaves its best


def _decode(parser: ArgumentParser) -> None:
    """Translate tokens on standard input, one line out for each line in."""
    _add_search(parser)
    parser.add_argument(
        "--n-best-list", type=Path, metavar="FILE", help="write derivations and their features"
    )
    parser.add_argument(
        "--n-best", type=positive, default=100, metavar="N", help="for each line (default: 100)"
    )
    add_encoding(parser)
    parser.set_defaults(run=_print_translations)


def _print_translations(args: Namespace) -> None:
    from fairseq_ext.phrase_based.corpus import to_sentences
    from fairseq_ext.phrase_based.decoder import Decoder
    from fairseq_ext.phrase_based.moses_ini import read_config

    if args.n_best > _MOST_DERIVATIONS:
        raise InputError(f"--n-best can be at most {_MOST_DERIVATIONS:,}")
    config = read_config(args.config)
    with ExitStack() as files:
        listing = None
        if args.n_best_list:
            check_output(args.n_best_list, args.config, *config.files)
            listing = files.enter_context(writing_text(args.n_best_list))
        decoder = Decoder(config, args.threads)
        done = 0

        def translate(lines: list[str]) -> Iterator[str]:
            nonlocal done
            sentences = to_sentences(lines, "standard input", done + 1)
            for found in decoder.decode(sentences, args.n_best if listing else 1):
                if listing:
                    listing.writelines(f"{line}\n" for line in found.lines(done, config))
                done += 1
                yield found.best

        filter_lines(translate, args.encoding)


def _export(parser: ArgumentParser) -> None:
    """Make a model folder for `fairseq-ext translate`."""
    add_config(parser)
    add_data(parser)
    add_path(parser, "--out", "MODEL")
    parser.set_defaults(run=_write_model)


def _write_model(args: Namespace) -> None:
    from fairseq_ext.phrase_based.export import export
    from fairseq_ext.training.card import write_card

    export(args.config, args.data, args.out)
    write_card(args.out, args.data)


def _test(parser: ArgumentParser) -> None:
    """Translate a prepared test set as `translate` would with this system, and time that."""
    add_config(parser)
    add_data(parser)
    add_path(parser, "--out", "DIR")
    parser.set_defaults(run=_write_test)


def _write_test(args: Namespace) -> None:
    from fairseq_ext.training.systems import run_phrase_test

    run_phrase_test(args.config, args.data, args.out)


STEPS = {
    "tune": _tune,
    "decode": _decode,
    "export": _export,
    "test": _test,
}
