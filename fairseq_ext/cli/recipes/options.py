"""Parses and checks a recipe's options: its own, those of every recipe, and those of `prepare`.

A recipe declares its own in the comment at the top of its script, which is also its help:

    #   --minutes N.N     a number above 0; N alone is a whole number
    #   --mono FILE...    one value or more
    #   --both-ways       no value
    #   --also L:P...     a language and a corpus
    #   --stanza [DIR]    a value or none
    #   --sweep a|b|c     one of these; a|b|c... is one or more of them
"""

import math
import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, NoReturn

from fairseq_ext.cli.arguments import CommandParser, add_cpu
from fairseq_ext.cli.common import positive, seed
from fairseq_ext.errors import InputError
from fairseq_ext.training.flags import Flags

_DECLARATION = re.compile(r"^  (--[a-z-]+) (\S*)", re.MULTILINE)
_USAGE = """
usage: fairseq-ext recipe {name} -s L -t L --train P... [--valid P] [--test P] --out DIR

  --preset small|paper  sizes for two CPU cores (default), or the paper's
  --epochs N            how long to train, in passes over the corpus
  --updates N           how long to train, in updates
  --seeds N...          train once with each seed, and report the spread (default: 1)
  --cpu                 even if there is a GPU
  -- FLAG...            more flags for fairseq-train

Any other option goes to `fairseq-ext {prepare}`; see its --help.
Run the same command again to continue, or to redo only what has changed."""
_OUR_FLAGS = {"--max-update": "--updates", "--save-dir": "--out"}


class UsageError(InputError):
    """A recipe can't start with these options."""


class _Parser(CommandParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.removeprefix('argument ')}; see --help")


@dataclass(frozen=True)
class Options:
    #: The values of the recipe's own options and of those that every recipe has, by name.
    values: dict[str, list[str]]
    #: The names of all options that were given.
    given: set[str]
    #: The words that go to `prepare`, and how it parses them.
    corpus_words: list[str]
    corpus: Namespace
    user_flags: Flags
    #: The words that would start this run again, except for `--out` and the user's flags.
    repeated_words: list[str]

    def one(self, name: str) -> str:
        return "".join(self.values.get(name, []))


def describe(script: Path, prepare: Sequence[str]) -> str:
    return _header(script) + "\n" + _USAGE.format(name=script.stem, prepare=" ".join(prepare))


def parse_options(script: Path, words: Sequence[str], prepare: Sequence[str]) -> Options:
    """Parse and check a recipe's command line.

    `prepare` names the command that takes whatever options the recipe doesn't know.
    """
    from fairseq_ext.cli.main import build_parser

    ours = _join_out(takewhile("--".__ne__, words))
    user_flags = Flags(words[words.index("--") + 1 :] if "--" in words else [])
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("--out", type=_folder)
    add_cpu(parser)
    parser.add_argument("--preset", choices=["small", "paper"], default="small")
    parser.add_argument("--seeds", type=_seeds, nargs="+", action="extend")
    for name, value in [
        ("--epochs", "N"),
        ("--updates", "N"),
        *_DECLARATION.findall(_header(script)),
    ]:
        parser.add_argument(name, **_settings(value))
    args, corpus_words = parser.parse_known_args(ours)
    if not args.out or not corpus_words:
        raise UsageError("give -s, -t, --train and --out; see --help")
    args.seeds = [seed for listed in args.seeds or [[1]] for seed in listed]
    values = {name: _words(value) for name, value in vars(args).items()}
    corpus = build_parser().parse_args([*prepare, *corpus_words, f"--out={args.out}"])

    for name, value in vars(args).items():
        if isinstance(value, list) and len(set(value)) < len(value):
            raise UsageError(f"--{name.replace('_', '-')} has the same value twice")
    for flag, option in (_OUR_FLAGS | ({"--seed": "--seeds"} if args.seeds[1:] else {})).items():
        if flag in user_flags:
            raise UsageError(f"give {option} instead of {flag}")
    given = {word.partition("=")[0] for word in ours if word.startswith("--")}
    repeated = [word for word in ours if not word.startswith("--out=")]
    return Options(values, given, corpus_words, corpus, user_flags, repeated)


def _header(script: Path) -> str:
    lines = takewhile(lambda line: line.startswith("#"), script.read_text("utf-8").split("\n")[1:])
    return "\n".join(line[2:] for line in lines)


def _join_out(given: Iterable[str]) -> list[str]:
    """Write `--out DIR` as one word, since argparse would take `-dash` for an option."""
    words: list[str] = []
    for word in given:
        if words[-1:] == ["--out"] and not re.fullmatch("--.*|-[st]", word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def _settings(value: str) -> dict[str, Any]:
    """Turn the way that a script's help shows a value into settings for argparse."""
    if not value:
        return {"action": "store_const", "const": "yes"}
    kind = value.removesuffix("...")
    types = {"N": positive, "N.N": _above_zero, "L:P": _labelled_corpus}
    settings: dict[str, Any] = {"type": types.get(kind, _name)}
    if "|" in kind:
        settings["choices"] = kind.split("|")
    if kind != value:
        settings |= {"nargs": "+", "action": "extend", "default": []}
    elif kind.startswith("["):
        settings |= {"nargs": "?", "const": ""}
    return settings


def _words(value: object) -> list[str]:
    """Turn an option's value into words for the shell. A missing one becomes an empty word."""
    return (
        list(map(str, value)) if isinstance(value, list) else ["" if value is None else str(value)]
    )


def _name(text: str) -> str:
    """Keep a path from being read as an option by the commands that it is passed to."""
    return f"./{text}" if text.startswith("-") else text


def _labelled_corpus(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z]+)*:.+", text):
        raise ArgumentTypeError(f"{text!r} is not a language and a corpus, such as en:more.tsv")
    return text


def _folder(text: str) -> str:
    if ":" in text:
        raise ArgumentTypeError(f"fairseq can't read data from a path with a colon in it: {text}")
    return text and _name(str(Path(text)))


def _above_zero(text: str) -> str:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"{text!r} is not a number above 0")
    return text


def _seeds(text: str) -> list[int]:
    if not re.fullmatch(r"[0-9][0-9, ]*", text):
        raise ArgumentTypeError("takes numbers, such as --seeds 1 2 3")
    return list(map(seed, re.findall("[0-9]+", text)))
