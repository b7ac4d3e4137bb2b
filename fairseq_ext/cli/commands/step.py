"""Building blocks for recipe scripts."""

import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from pathlib import Path

from fairseq_ext.cli import step_training
from fairseq_ext.cli.progress import Progress
from fairseq_ext.formats.output import save_lines


def add_arguments(parser: ArgumentParser) -> None:
    steps = parser.add_subparsers(metavar="STEP", required=True)

    stage = steps.add_parser("run", help="run a command unless its output is up to date")
    stage.add_argument("--title", required=True)
    stage.add_argument("--output", type=Path, required=True)
    stage.add_argument("--input", action="append", default=[])
    stage.add_argument("command", nargs=REMAINDER)
    stage.set_defaults(run=_run_stage)

    step_training.add_steps(steps.add_parser)

    text = steps.add_parser("hypotheses", help="put fairseq-generate's translations in order")
    text.add_argument("generated", type=Path)
    text.add_argument("--out", type=Path, required=True)
    text.set_defaults(run=_write_hypotheses)

    results = steps.add_parser("results", help="write a table of test scores")
    report = steps.add_parser("report", help="write an HTML page of scores and attention")
    for step in (results, report):
        step.add_argument(
            "--run",
            dest="runs",
            nargs=3,
            action="append",
            metavar=("NAME", "DATA", "DIR"),
            required=True,
        )
        step.add_argument("--out", type=Path, required=True)
    report.set_defaults(run=_write_report)
    results.add_argument("--own-tokens", action="store_true", help="add BLEU on each run's tokens")
    results.add_argument("--title", required=True)
    results.set_defaults(run=_write_results)

    same = steps.add_parser("same-test", help="fail unless data folders share their test set")
    same.add_argument("folders", type=Path, nargs="+")
    same.set_defaults(run=_check_test_sets)

    estimate = steps.add_parser("estimate", help="score a data folder's held-out translations")
    estimate.add_argument("estimator", type=Path)
    estimate.add_argument("--data", type=Path, required=True)
    estimate.add_argument("--out", type=Path, required=True)
    estimate.set_defaults(run=_estimate)

    estimates = steps.add_parser("estimates", help="write a table of those scores")
    estimates.add_argument(
        "--run", dest="runs", nargs=2, action="append", metavar=("NAME", "FILE"), required=True
    )
    estimates.add_argument("--title", required=True)
    estimates.add_argument("--out", type=Path, required=True)
    estimates.set_defaults(run=_write_estimates)

    copy = steps.add_parser("copy-estimator", help="copy an estimator's folder")
    copy.add_argument("estimator", type=Path)
    copy.add_argument("--out", type=Path, required=True)
    copy.set_defaults(run=_copy_estimator)

    best = steps.add_parser("best", help="print the index of the run that is best in validation")
    best.add_argument("runs", type=Path, nargs="+", help="checkpoints, estimates or tuned systems")
    best.set_defaults(run=_print_best)


def _run_stage(args: Namespace) -> int:
    from fairseq_ext.training.stages import Stage

    stage = Stage(args.output, args.input, args.command)
    progress = Progress(args.command)
    print(f"==> {args.title}", flush=True)
    status = stage.run(progress.show)
    if status is None:
        print("    up to date")
    elif status:
        print(f"{progress.last_words()}\nThe whole log is in {stage.log}", file=sys.stderr)
    return 1 if status else 0


def _write_hypotheses(args: Namespace) -> None:
    from fairseq_ext.training.results import read_generated

    save_lines(args.out, read_generated(args.generated).text)


def _write_results(args: Namespace) -> None:
    from fairseq_ext.training.results import Run, results_table

    runs = [Run(name, Path(data), Path(folder)) for name, data, folder in args.runs]
    save_lines(args.out, [f"# {args.title}", "", results_table(runs, args.own_tokens)])


def _write_report(args: Namespace) -> None:
    from fairseq_ext.training.results import Run, write_report

    write_report(
        [Run(name, Path(data), Path(folder)) for name, data, folder in args.runs], args.out
    )


def _check_test_sets(args: Namespace) -> None:
    from fairseq_ext.corpus.references import shared_references

    shared_references(args.folders)


def _estimate(args: Namespace) -> None:
    from fairseq_ext.quality.results import predict_held_out

    predict_held_out(args.estimator, args.data, args.out)


def _write_estimates(args: Namespace) -> None:
    from fairseq_ext.quality.results import results_table

    table = results_table({name: Path(path) for name, path in args.runs})
    save_lines(args.out, [f"# {args.title}", "", table])


def _copy_estimator(args: Namespace) -> None:
    from fairseq_ext.quality.folder import copy_estimator

    copy_estimator(args.estimator, args.out)


def _print_best(args: Namespace) -> None:
    if args.runs[0].is_dir():
        from fairseq_ext.phrase_based.results import validation_score
    elif args.runs[0].suffix == ".json":
        from fairseq_ext.quality.results import validation_score
    else:
        from fairseq_ext.training.export import validation_score

    scores = list(map(validation_score, args.runs))
    print(scores.index(max(scores)))
