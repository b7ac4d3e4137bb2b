"""Writes a phrase-based system's model folder: `moses.ini`, its files, and the text rules."""

import shutil
from dataclasses import replace
from pathlib import Path

from fairseq_ext.ngrams.snapshot import snapshot_of
from fairseq_ext.phrase_based.moses_ini import FILE_NAME, read_config, write_config
from fairseq_ext.storage import ModelKind, check_folder, copy_into, writing_folder
from fairseq_ext.text.codec import TextCodec


def export(ini: Path, data: Path, out: Path) -> None:
    """Write the system of `ini` to `out`, with the text rules of the `data` that it came from."""
    config = read_config(ini)
    check_folder(data, "data")
    codec = TextCodec.load(data)
    with writing_folder(out, "model", ModelKind("phrase_based", [codec.direction])) as folder:

        def copy(path: Path, name: str) -> Path:
            name += ".gz" if path.suffix.lower() == ".gz" else ""
            return shutil.copyfile(path, folder / name)

        exported = replace(
            config,
            phrase_table=copy(config.phrase_table, "phrase-table"),
            language_model=copy(config.language_model, "lm.arpa"),
        )
        if snapshot_of(config.language_model).is_file():
            shutil.copyfile(
                snapshot_of(config.language_model), snapshot_of(exported.language_model)
            )
        if table := config.reordering:
            table = replace(table, path=copy(table.path, "reordering-table"))
        write_config(replace(exported, reordering=table), folder / FILE_NAME)
        copy_into(folder, codec.files)
