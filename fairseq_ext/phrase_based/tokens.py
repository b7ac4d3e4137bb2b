"""Writes a prepared corpus, and monolingual text, as the files of tokens that `smt` reads."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_ext.corpus.monolingual import read_monolingual
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import check_folder, write_lines, writing_folder
from fairseq_ext.text.codec import SideCodec, TextCodec


def write_tokens(data: Path, monolingual: Sequence[Path], out: Path, encoding: str) -> int:
    """Write `SPLIT.src`, `SPLIT.tgt` and `mono.tgt`, and return the number of lines in the last.

    That has the monolingual lines that no split holds already.
    """
    check_folder(data, "data")
    codec = TextCodec.load(data)
    with writing_folder(out, "tokens") as folder:
        parallel = set()
        for split in ("train", "valid", "test"):
            for suffix, side in (("src", codec.source), ("tgt", codec.target)):
                lines = _encode(side, read_lines(codec.text_file(split, side)))
                write_lines(folder / f"{split}.{suffix}", lines)
                parallel.update(lines)

        extra = _encode(codec.target, read_monolingual(monolingual, codec, encoding))
        extra = [line for line in dict.fromkeys(extra) if line and line not in parallel]
        write_lines(folder / "mono.tgt", extra)
    return len(extra)


def _encode(side: SideCodec, lines: Iterable[str]) -> list[str]:
    return [" ".join(side.encode(line)) for line in lines]
