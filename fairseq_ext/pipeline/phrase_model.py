"""The model folder of a phrase-based system: `moses.ini`, its files, and the text codec's."""

import shutil
from dataclasses import replace
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.phrase_based.decoder import Decoder
from fairseq_ext.phrase_based.moses_ini import FILE_NAME, read_config, write_config
from fairseq_ext.storage import check_folder, writing_folder
from fairseq_ext.text.arpa import snapshot_of
from fairseq_ext.text.codec import Pieces, TextCodec


class PhraseModel:
    def __init__(self, folder: Path) -> None:
        self.codec = TextCodec.load(folder)
        config = read_config(folder / FILE_NAME)
        for path in config.files:
            if path.parent.resolve() != folder.resolve():
                raise InputError(f"{folder / FILE_NAME} names {path}, which is outside the folder")
        self._decoder = Decoder(config)

    def search(self, sentences: list[Pieces], beam: int, lenpen: float) -> list[list[str]]:
        """`beam` and `lenpen` are for neural models; this search has its own in `moses.ini`."""
        return [found.best.split() for found in self._decoder.decode(sentences)]


def export(ini: Path, data: Path, out: Path) -> None:
    """`data` is the prepared folder whose tokens the system was built from."""
    config = read_config(ini)
    check_folder(data, "data")
    codec = TextCodec.load(data)
    with writing_folder(out, "model") as folder:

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
        for path in codec.files:
            copy(path, path.name)
