"""Entry point: finds the command, and turns failures into one line and an exit status."""

import gc
import os
import pkgutil
import signal
import sys
from argparse import Action, ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import Any, cast

from fairseq_ext.cli import commands
from fairseq_ext.cli.arguments import CommandParser
from fairseq_ext.errors import InputError
from fairseq_ext.hardware import skip_last_collection


class _PrintVersion(Action):
    """Prints the version. It is looked up only then, since that would slow every start."""

    def __call__(self, parser: ArgumentParser, *_: Any) -> None:
        from importlib.metadata import version

        print(parser.prog, version("fairseq-ext"))
        parser.exit()


def build_parser() -> ArgumentParser:
    program = CommandParser(
        prog="fairseq-ext",
        description="Translation between Chinese and low-resource languages, built on fairseq.",
    )
    program.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version")
    choices = program.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for _, name, _ in pkgutil.iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{name}")  # Here, where Ctrl-C is caught.
        summary = module.__doc__
        module.add_arguments(choices.add_parser(name, help=summary, description=summary))
    return program


def main(arguments: Sequence[str] | None = None) -> int:
    # UTF-8 like every file that we write, whatever the locale.
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="surrogateescape")
    # Imports and corpora make millions of objects that last, and Python would search them often.
    gc.set_threshold(50_000)
    skip_last_collection()
    try:
        args = build_parser().parse_args(arguments)
        status = args.run(args) or 0
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Or Python would complain again when it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except InputError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(
            f"{error.filename}: {error.strerror}"
            if error.filename
            else error.strerror or str(error)
        )
    return status


def _fail(message: str) -> int:
    print(f"fairseq-ext: error: {message}", file=sys.stderr)
    return 1
