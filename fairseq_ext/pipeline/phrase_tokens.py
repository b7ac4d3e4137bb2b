"""A prepared corpus, and monolingual text, as the files of tokens that `smt` reads."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.storage import check_folder, writing_folder
from fairseq_ext.text.codec import SideCodec, TextCodec
from fairseq_ext.text.files import read_lines, write_lines
from fairseq_ext.text.sentences import split_sentences


def write_tokens(data: Path, monolingual: Sequence[Path], out: Path, encoding: str) -> int:
    """Writes `SPLIT.src`, `SPLIT.tgt` and `mono.tgt`, and returns the number of lines in the last.

    That has the monolingual lines, once each, without any that a split already holds, or that
    have a reference as a column or a sentence: a language model must not see those.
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
        held_out = {
            line
            for split in ("valid", "test")
            for line in read_lines(data / f"{split}.{language.code}")
        }

        def quotes_reference(line: str) -> bool:
            fields = list(map(codec.target.rules.normalize, line.split("\t")))
            sentences = (s for field in line.split("\t") for s in split_sentences(field))
            return not held_out.isdisjoint([*fields, *map(codec.target.rules.normalize, sentences)])

        extra: list[str] = []
        for path in monolingual:
            lines = list(filter(str.strip, read_lines(path, encoding)))
            own = [line for line in lines if not language.is_wrong_script(line)]
            if len(own) <= len(lines) // 5:
                raise InputError(f"{path} is not text in {language.code}, the target language")
            extra += _encode(codec.target, (line for line in own if not quotes_reference(line)))
        extra = [line for line in dict.fromkeys(extra) if line and line not in parallel]
        write_lines(folder / "mono.tgt", extra)
    return len(extra)


def _encode(side: SideCodec, lines: Iterable[str]) -> list[str]:
    return [" ".join(side.encode(line)) for line in lines]
