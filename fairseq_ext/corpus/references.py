"""The test references of prepared data."""

from collections.abc import Sequence
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import check_folder
from fairseq_ext.text.codec import TextCodec


def shared_references(folders: Sequence[Path]) -> list[str]:
    """Read the test references of these data folders, which must all have the same."""
    found = {}
    for folder in dict.fromkeys(folders):
        check_folder(folder, "data")
        found[folder] = read_lines(folder / f"test.{TextCodec.load(folder).target.suffix}")
        if found[folder] != found[folders[0]]:
            raise InputError(
                f"{folders[0]} and {folder} have different test sets; "
                "remove the pairs that only one of them dropped as too long"
            )
    return found[folders[0]]
