"""Arguments and streams that several commands share."""

import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterable
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from fairseq_ext.cli.arguments import allow_overriding
from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import find_encoding, stream_lines

DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _whole_number(least: int, most: int, text: str) -> int:
    if not text.isdecimal() or not least <= int(text) <= most:
        raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")
    return int(text)


percentage = partial(_whole_number, 1, 100)
seed = partial(_whole_number, 0, (1 << 31) - 1)


def finite(text: str) -> float:
    if not abs(number := float(text)) < 100:
        raise ArgumentTypeError(f"{text!r} is not between -100 and 100")
    return number


def encoding(name: str) -> str:
    try:
        find_encoding(name)
    except LookupError:
        raise ArgumentTypeError(f"{name!r} is not a text encoding") from None
    return name


def add_encoding(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoding",
        type=encoding,
        default="utf-8",
        help="of the input, such as gb18030, windows-874 or utf-16 (default: utf-8)",
    )


def add_seed(parser: ArgumentParser, purpose: str = "") -> None:
    parser.add_argument("--seed", type=seed, default=1, metavar="N", help=f"{purpose}(default: 1)")


def add_splits(parser: ArgumentParser, per_side_encoding: bool = False) -> None:
    """Add the languages, inputs and output of a command that writes a data folder."""
    parser.add_argument("-s", "--source-lang", required=True, metavar="L")
    parser.add_argument("-t", "--target-lang", required=True, metavar="L")
    for split in ("train", "valid", "test"):
        parser.add_argument(
            f"--{split}",
            type=Path,
            nargs="+",
            action="extend",
            default=[],
            required=split == "train",
            metavar="P",
            help=None if split == "train" else "(default: drawn from --train)",
        )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    if per_side_encoding:
        parser.add_argument(
            "--encoding",
            type=encoding,
            nargs="+",
            default=["utf-8"],
            help="one for both sides, or the source's and the target's, such as windows-874 or "
            "gb18030 (default: utf-8)",
        )
    else:
        add_encoding(parser)
    add_seed(parser, "for drawing splits ")
    allow_overriding(parser)


def check_output(out: Path, *inputs: Path | None) -> None:
    """Refuse an output file that is a folder or one of `inputs`, and make its parent folder."""
    if out.is_dir():
        raise InputError(f"{out} is a folder; give the name of a file")
    if out.resolve() in [path.resolve() for path in inputs if path]:
        raise InputError(f"{out} is an input too, and would be overwritten")
    out.parent.mkdir(parents=True, exist_ok=True)


def tell(news: str) -> None:
    print(news, flush=True)


def filter_lines(convert: Callable[[list[str]], Iterable[str]], encoding: str) -> None:
    """Convert standard input a block at a time, and write it to standard output in UTF-8."""
    for block in stream_lines(cast(BufferedIOBase, sys.stdin.buffer), "standard input", encoding):
        sys.stdout.buffer.write("".join(f"{line}\n" for line in convert(block)).encode())
        sys.stdout.buffer.flush()
