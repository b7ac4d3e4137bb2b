"""Writes and reads the folder that tuning leaves: the best weights, and each round's BLEU."""

from collections.abc import Sequence
from pathlib import Path

from fairseq_ext.phrase_based.moses_ini import FILE_NAME, write_config
from fairseq_ext.phrase_based.tuning import Round
from fairseq_ext.storage import read_json, write_json, writing_folder

_REPORT = "report.json"


def save_tuning(rounds: Sequence[Round], out: Path) -> None:
    """Keep the weights that scored best, which may be those from before the first round."""
    with writing_folder(out, "tuning") as folder:
        write_config(max(rounds, key=lambda one: one.bleu).config, folder / FILE_NAME, home=out)
        write_json(folder / _REPORT, {"bleu": [one.bleu for one in rounds]})


def tuning_bleu(folder: Path) -> list[float]:
    """Read the validation BLEU before tuning and after each round."""
    return read_json(folder / _REPORT)["bleu"]
