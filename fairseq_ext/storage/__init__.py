"""What we store for users: versioned folders that are whole or visibly unfinished."""

from fairseq_ext.storage.files import (
    copy_into,
    read_entries,
    read_json,
    replacing,
    write_json,
    write_lines,
)
from fairseq_ext.storage.folders import check_folder, listed_files, remove_folder, writing_folder
from fairseq_ext.storage.manifest import MANIFEST, Manifest, ModelKind, checksum

__all__ = [
    "MANIFEST",
    "Manifest",
    "ModelKind",
    "check_folder",
    "checksum",
    "copy_into",
    "listed_files",
    "read_entries",
    "read_json",
    "remove_folder",
    "replacing",
    "write_json",
    "write_lines",
    "writing_folder",
]
