"""Prepares a corpus to fine-tune a model on: `prepare --from`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairseq_ext.corpus.report import Report
from fairseq_ext.pretrained.origin import is_pretrained
from fairseq_ext.storage import writing_folder
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.training.corrections import write_as_shown
from fairseq_ext.translation.engines.codec_tokenizer import CodecTokenizer


def prepare_from(parent: Path, write_data: Callable[[Path], Report], out: Path) -> Report:
    """Write a data folder for fine-tuning `parent`.

    `write_data` writes the files of an ordinary data folder into an empty one.
    """
    tokenizer: Any = CodecTokenizer
    with writing_folder(out, "data") as folder:
        if is_pretrained(parent):
            from fairseq_ext.pretrained.pieces import load_codec
            from fairseq_ext.training.adapting import adapt
            from fairseq_ext.translation.engines.pretrained import PretrainedTokenizer

            report = adapt(parent, write_data, folder)
            codec, tokenizer = load_codec(folder), PretrainedTokenizer
        else:
            report, codec = write_data(folder), TextCodec.load(folder)
        if report.handful and "synthetic" not in report.pairs:
            write_as_shown(codec, tokenizer(codec), tokenizer(codec.turned()))
    return report


def added_pieces(parent: Path, data: Path) -> list[str]:
    """List, as text, the pieces that a data folder has and the model that it is for lacks."""
    before, after = TextCodec.load(parent), TextCodec.load(data)
    added = (
        new.rules.join(piece)
        for old, new in [(before.source, after.source), (before.target, after.target)]
        for piece in list(new.vocabulary)[len(old.vocabulary) :]
    )
    return list(dict.fromkeys(added))
