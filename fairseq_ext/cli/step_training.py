"""The steps of a recipe that come before training: its flags, and back-translation."""

from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from fairseq_ext.cli.common import add_encoding, positive
from fairseq_ext.formats.output import save_lines


def add_steps(add_step: Callable[..., ArgumentParser]) -> None:
    schedule = add_step("schedule", help="print fairseq-train flags that suit a corpus")
    schedule.add_argument("data", type=Path)
    schedule.add_argument("--epochs", type=positive, required=True)
    schedule.add_argument("--updates", type=positive, help="overrides --epochs")
    schedule.set_defaults(run=_print_schedule)

    plan = add_step("plan", help="write the flags of the default Transformer")
    plan.add_argument("data", type=Path)
    for name in ("--epochs", "--updates", "--runs"):
        plan.add_argument(name, type=positive)
    plan.add_argument("--minutes", type=float, help="for the whole recipe")
    plan.add_argument("--share", type=float, default=1, help="of that time, for all --runs")
    plan.add_argument("--from", dest="parent", type=Path)
    plan.add_argument("--out", type=Path, required=True)
    plan.add_argument("--flags", nargs=REMAINDER, default=[], help="the user's own")
    plan.set_defaults(run=_write_plan)

    sentences = add_step("sentences", help="write those of texts in the target language")
    sentences.add_argument("texts", type=Path, nargs="+")
    add_encoding(sentences)
    sentences.set_defaults(run=_write_sentences)
    back = add_step("back-translate", help="pair those with a model's translations")
    back.add_argument("model", type=Path)
    back.add_argument("text", type=Path)
    back.set_defaults(run=_back_translate)
    for step in (sentences, back):
        step.add_argument("--data", type=Path, required=True)
        step.add_argument("--out", type=Path, required=True)


def _print_schedule(args: Namespace) -> None:
    from fairseq_ext.training.schedule import Schedule

    schedule = Schedule(args.data)
    print(*schedule.flags(args.updates or args.epochs * schedule.updates_in_epoch))


def _write_plan(args: Namespace) -> None:
    from fairseq_ext.training.budget import Budget
    from fairseq_ext.training.planner import Planner

    planner = Planner(args.data, args.parent)
    if args.minutes:
        budget = Budget(args.minutes * args.share / (args.runs or 1))
        save_lines(args.out, planner.within(budget, args.flags))
    else:
        save_lines(args.out, planner.lasting(args.epochs, args.updates))


def _write_sentences(args: Namespace) -> None:
    from fairseq_ext.training.back_translation import read_sentences

    sentences = read_sentences(args.texts, args.data, args.encoding)
    save_lines(args.out, sentences)
    print(f"{len(sentences):,} different sentences")


def _back_translate(args: Namespace) -> None:
    from fairseq_ext.training.back_translation import back_translate

    save_lines(args.out, back_translate(args.model, args.text, args.data))
