"""Makes fairseq-interactive read raw text, and answer each line once."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedIOBase
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast
from unittest.mock import patch

import torch
from fairseq import options, utils
from fairseq.dataclass.configs import FairseqConfig
from fairseq.distributed import utils as distributed_utils

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import stream_file, stream_lines


def read_raw_text_by_default() -> None:
    """Default to our task on our folders. Under fairseq's, every raw word would be `<unk>`."""
    original = options.parse_args_and_arch

    def parse_args_and_arch(parser: ArgumentParser, *args: Any, **kwargs: Any) -> Any:
        is_interactive = parser.get_default("buffer_size") is not None
        if is_interactive and any(Path(word, "text.json").is_file() for word in sys.argv[1:]):
            parser.set_defaults(task="dependency_translation")  # With no trees, its parent.
        return original(parser, *args, **kwargs)

    options.parse_args_and_arch = parse_args_and_arch


def answer_each_line() -> None:
    """Give fairseq-interactive our reading and batching.

    Its module is patched only as it runs, because importing it sets up logging.
    """
    original = distributed_utils.call_main

    def call_main(cfg: FairseqConfig, main: Callable[..., None], **kwargs: Any) -> None:
        command = sys.modules[main.__module__]
        if not hasattr(command, "buffered_read"):
            return original(cfg, main, **kwargs)
        make_batches = partial(_make_batches, command.make_batches)
        with patch.multiple(command, buffered_read=_read, make_batches=make_batches):
            return original(cfg, main, **kwargs)

    distributed_utils.call_main = call_main


def _read(name: str, size: int) -> Iterator[list[str]]:
    """Yield lines, `size` at a time. fairseq's reader ends a line at a lone CR, and keeps a BOM."""
    if name == "-":
        blocks = stream_lines(cast(BufferedIOBase, sys.stdin.buffer), "standard input")
    elif Path(name).exists():
        blocks = stream_file(Path(name))
    else:
        raise InputError(f"{name} does not exist")
    lines = map(str.strip, chain.from_iterable(blocks))
    while buffer := list(islice(lines, size)):
        yield buffer


def _make_batches(
    original: Callable[..., Iterator[Any]],
    lines: list[str],
    cfg: FairseqConfig,
    task: Any,
    max_positions: Any,
    encode: Callable[[str], str],
) -> Iterator[Any]:
    """Cut lines into pieces with our task's codec, and batch them.

    fairseq cuts constraints by the source's rules, and gives a task neither `--cpu` nor the pieces
    that it needs to parse.
    """
    if not hasattr(task, "codec"):
        yield from original(lines, cfg, task, max_positions, encode)
        return
    task.device = "cpu" if cfg.common.cpu else None
    room = min(max_positions[0], cfg.dataset.max_tokens or sys.maxsize) - 1
    sources, encoded = [], []
    for line in lines:
        source, *constraints = line.split("\t") if cfg.generation.constraints else [line]
        sources.append(_cut(source, encode(source).split(), room))
        fields = [sources[-1], *map(task.codec.target.encode, constraints)]
        encoded.append("\t".join(map(" ".join, fields)))
    for batch in original(encoded, cfg, task, max_positions, str):
        sentences = [sources[number] for number in batch.ids.tolist()]
        step = partial(_translate, task.inference_step, task.source_sample(sentences))
        with patch.object(task, "inference_step", step):
            yield batch


def _cut(line: str, pieces: list[str], room: int) -> list[str]:
    """Shorten a line that is too long, with a warning. fairseq would stop, or leave it out."""
    if len(pieces) > room:
        print(
            f"warning: translating only {room:,} of the {len(pieces):,} pieces of "
            f"{line[:30] + '...'!r}; `fairseq-ext translate` has no such limit",
            file=sys.stderr,
        )
    return pieces[:room]


def _translate(
    step: Callable[..., Any], ours: Any, generator: Any, models: Any, theirs: Any, **kwargs: Any
) -> list[list[dict[str, Any]]]:
    """Search on our sample, and leave blank lines blank. fairseq would make up a translation."""
    device = theirs["net_input"]["src_tokens"].device
    found = step(generator, models, utils.apply_to_sample(lambda x: x.to(device), ours), **kwargs)
    nothing = {
        "tokens": torch.tensor([generator.eos]),
        "score": 0.0,
        "positional_scores": torch.zeros(1),
        "alignment": [],
    }
    lengths = ours["net_input"]["src_lengths"]
    return [own if length > 1 else [nothing] for own, length in zip(found, lengths, strict=True)]
