"""The argument parser that every command uses. It never drops an option that was given."""

import re
import sys
from argparse import SUPPRESS, Action, ArgumentError, ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from fairseq_ext.devices import hide_gpus


class CommandParser(ArgumentParser):
    """Gathers or refuses a repeated option, where argparse would keep only the last.

    An option that takes several paths gathers them from each occurrence. Any other is refused
    if it is repeated with another value, unless it has an action such as `append` or `extend`.
    Subcommands get a parser of this class too.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.register("action", None, _StoreOnce)
        self.register("action", "store", _StoreOnce)
        self.given: set[str] = set()
        self._words: list[str] = []

    def set_defaults(self, **defaults: Any) -> None:
        """Set defaults, and add `--cpu` if one of them is `run`, which marks a whole command."""
        super().set_defaults(**defaults)
        if "run" in defaults:
            add_cpu(self)

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        self.given, self._words = set(), list(sys.argv[1:] if args is None else args)
        return super().parse_known_args(self._words, namespace)

    def error(self, message: str) -> NoReturn:
        """Exit with the message, and say how to give a value that was taken for an option."""
        for before, word in pairwise(["", *self._words]):
            if re.fullmatch(r"-[^-].+", word) and (
                f"{before}: expected " in message
                or ("are required" in message and f"{word[:2]} " not in self.format_usage())
            ):
                super().error(f"{message}; if {word} is a path, write ./{word}")
        super().error(message)


class _StoreOnce(Action):
    def __call__(
        self, parser: Any, namespace: Namespace, values: Any, option: str | None = None
    ) -> None:
        if option and self.dest in parser.given:
            earlier = getattr(namespace, self.dest)
            if self.type is Path and self.nargs in ("+", "*"):
                values = [*earlier, *values]
            elif values != earlier:
                raise ArgumentError(self, "given twice, with different values; give it once")
        if option:
            parser.given.add(self.dest)
        setattr(namespace, self.dest, values)


class _HideGpus(Action):
    def __call__(self, *_: Any) -> None:
        hide_gpus()


def add_cpu(parser: ArgumentParser) -> None:
    """Add `--cpu`, which takes effect as it is read."""
    parser.add_argument(
        "--cpu", action=_HideGpus, nargs=0, default=SUPPRESS, help="even if there is a GPU"
    )


class _ForgetGiven(Action):
    def __call__(self, parser: Any, *_: Any) -> None:
        parser.given.clear()


def allow_overriding(parser: ArgumentParser) -> None:
    """Add `--overridden-by`, which a recipe puts between its own options and its user's."""
    parser.add_argument(
        "--overridden-by", action=_ForgetGiven, nargs=0, default=SUPPRESS, help=SUPPRESS
    )
