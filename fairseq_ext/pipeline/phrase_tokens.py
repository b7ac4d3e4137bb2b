"""A prepared corpus, and monolingual text, as the files of tokens that `smt` reads."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.storage import check_folder, writing_folder
from fairseq_ext.text.codec import SideCodec, TextCodec
from fairseq_ext.text.files import read_lines, write_lines


def write_tokens(data: Path, monolingual: Sequence[Path], out: Path, encoding: str) -> int:
    """Writes `SPLIT.src`, `SPLIT.tgt` and `mono.tgt`, and returns the number of lines in the last.

    That has the monolingual lines, once each, without any that a split already holds: a language
    model must not see the references.
    """
    check_folder(data, "data")
    codec = TextCodec.load(data)
    with writing_folder(out, "tokens") as folder:
        parallel = set()
        for split in ("train", "valid", "test"):
            for suffix, side in (("src", codec.source), ("tgt", codec.target)):
                lines = _encode(side, read_lines(data / f"{split}.{side.language.code}"))
                write_lines(folder / f"{split}.{suffix}", lines)
                parallel.update(lines)

        language = codec.target.language
        extra: list[str] = []
        for path in monolingual:
            lines = list(filter(str.strip, read_lines(path, encoding)))
            own = [line for line in lines if not language.is_wrong_script(line)]
            if len(own) <= len(lines) // 5:
                raise InputError(f"{path} is not text in {language.code}, the target language")
            extra += _encode(codec.target, own)
        extra = [line for line in dict.fromkeys(extra) if line and line not in parallel]
        write_lines(folder / "mono.tgt", extra)
    return len(extra)


def _encode(side: SideCodec, lines: Iterable[str]) -> list[str]:
    return [" ".join(side.encode(line)) for line in lines]
