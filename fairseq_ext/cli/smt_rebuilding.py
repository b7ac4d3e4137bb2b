"""The steps of `smt` that reconstruct a reordering table."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_ext.cli.common import add_seed, check_output, positive
from fairseq_ext.cli.smt_arguments import add_path
from fairseq_ext.errors import InputError, counted
from fairseq_ext.phrase_based.orientations import CLASSES, DIRECTIONS

if TYPE_CHECKING:
    from fairseq_ext.phrase_based.rebuilding import Report
    from fairseq_ext.phrase_based.vectors import Vectors

_WEIGHT, _MOST_WEIGHT = 2, 1_000_000


def _vectors(parser: ArgumentParser) -> None:
    """Learn word and phrase vectors."""
    parser.add_argument("text", type=Path, nargs="+", metavar="FILE", help="tokens of one language")
    parser.add_argument("--size", type=positive, default=128, metavar="N", help="(default: 128)")
    parser.add_argument("--epochs", type=positive, default=5, metavar="N", help="(default: 5)")
    add_seed(parser)
    add_path(parser, "--out", "DIR")
    parser.set_defaults(run=_write_vectors)


def _write_vectors(args: Namespace) -> None:
    from fairseq_ext.phrase_based.corpus import read_text
    from fairseq_ext.phrase_based.vectors import Vectors, train_gensim

    model = train_gensim(read_text(args.text), args.size, args.epochs, args.seed)
    vectors = Vectors.from_gensim(model)
    vectors.save(args.out)
    print(f"{len(vectors.words):,} words")


def _add_table(parser: ArgumentParser, need_vectors: bool) -> None:
    parser.add_argument(
        "table", type=Path, metavar="TABLE", help="a bidirectional reordering table, plain or .gz"
    )
    parser.add_argument(
        "--vectors", type=Path, required=need_vectors, metavar="DIR", help="of the target language"
    )
    parser.add_argument(
        "--source-vectors", type=Path, metavar="DIR", help="to read the source phrase too"
    )
    add_seed(parser)


def _load_vectors(args: Namespace) -> list[Vectors]:
    from fairseq_ext.phrase_based.vectors import Vectors

    return [Vectors.load(path) for path in (args.vectors, args.source_vectors) if path]


def _examples(parser: ArgumentParser) -> None:
    """Turn a reordering table into data for `fairseq-train --task orientation`."""
    _add_table(parser, need_vectors=True)
    parser.add_argument(
        "--counts",
        type=Path,
        metavar="PHRASE_TABLE",
        help="learn each rule's counts, for --interpolate (default: its class, balanced)",
    )
    parser.add_argument("--unbalanced", action="store_true", help="keep the classes' own shares")
    parser.add_argument("--most", type=positive, metavar="N", help="to train on (default: all)")
    add_path(parser, "--out", "DIR")
    parser.set_defaults(run=_write_examples)


def _write_examples(args: Namespace) -> None:
    from fairseq_ext.phrase_based.examples import write_examples

    sides = _load_vectors(args)
    sizes = write_examples(
        args.table, sides, args.out, args.counts, args.most, args.seed, not args.unbalanced
    )
    print(", ".join(f"{size:,} {split}" for split, size in sizes.items()))


def _accuracy(parser: ArgumentParser) -> None:
    """Report a classifier's accuracy on held-out rules, by class."""
    parser.add_argument("checkpoint", type=Path, metavar="CHECKPOINT")
    add_path(parser, "--examples", "DIR", "the folder it was trained on")
    parser.set_defaults(run=_print_accuracy)


def _print_accuracy(args: Namespace) -> None:
    from fairseq_ext.phrase_based.classifier import accuracy_table

    print(accuracy_table([(args.checkpoint.name, args.examples, args.checkpoint)]))


def _rebuild(parser: ArgumentParser) -> None:
    """Filter and re-score a reordering table with a classifier."""
    _add_table(parser, need_vectors=False)
    judge = parser.add_mutually_exclusive_group(required=True)
    judge.add_argument("--checkpoint", type=Path, metavar="FILE", help="the classifier")
    judge.add_argument(
        "--random-like", type=Path, metavar="TABLE", help="a control: keep as many rules, at random"
    )
    policy = parser.add_mutually_exclusive_group()
    policy.add_argument(
        "--agree",
        choices=["both", "either"],
        help="in which directions it must predict a rule's class to keep it (default: both)",
    )
    policy.add_argument(
        "--interpolate",
        type=Path,
        metavar="PHRASE_TABLE",
        help="keep every rule, and add the prediction to its counts",
    )
    parser.add_argument(
        "--weight", type=float, help=f"of that prediction, in occurrences (default: {_WEIGHT})"
    )
    add_path(parser, "--out", "FILE", "gzipped if it ends in .gz")
    parser.set_defaults(run=_write_rebuilt)


def _write_rebuilt(args: Namespace) -> None:
    from fairseq_ext.phrase_based import rebuilding

    if args.weight is not None and not args.interpolate:
        raise InputError("--weight needs --interpolate")
    if args.weight is not None and not 0 < args.weight <= _MOST_WEIGHT:
        raise InputError(f"--weight must be above 0, and at most {_MOST_WEIGHT:,}")
    if args.checkpoint and not args.vectors:
        raise InputError("--checkpoint needs the --vectors that it was trained on")
    if args.random_like and (args.interpolate or args.agree or args.vectors or args.source_vectors):
        raise InputError("--interpolate, --agree and vectors need a --checkpoint")
    check_output(args.out, args.table, args.checkpoint, args.random_like, args.interpolate)
    if args.random_like:
        policy = rebuilding.keep_at_random(args.table, args.random_like, args.seed)
        _print_report(rebuilding.rebuild(args.table, policy, args.out))
        return

    from fairseq_ext.phrase_based.classifier import Classifier

    classifier = Classifier(args.checkpoint)
    predict = classifier.predictor(_load_vectors(args))
    if args.interpolate:
        policy = rebuilding.interpolate(predict, args.interpolate, args.weight or _WEIGHT)
    else:
        policy = rebuilding.keep_agreeing(predict, 1 if args.agree == "either" else 2)
    _print_report(rebuilding.rebuild(args.table, policy, args.out, classifier.layout.classes))


def _print_report(report: Report) -> None:
    kept, read = report.kept[0].sum(), report.read[0].sum()
    print(f"kept {kept:,} of {counted(read, 'rule')} ({kept / read:.1%})")
    for direction, *counts in zip(DIRECTIONS, report.kept, report.read, strict=True):
        classes = zip(CLASSES[len(counts[0])], *counts, strict=True)
        print(f"{direction}:", ", ".join(f"{name} {n:,} of {all:,}" for name, n, all in classes))
    if kept < read:
        print(f"A deleted rule costs nothing without default-scores; the mean row is {report.mean}")


STEPS = {"vectors": _vectors, "examples": _examples, "accuracy": _accuracy, "rebuild": _rebuild}
