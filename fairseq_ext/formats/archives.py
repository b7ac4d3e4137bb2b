"""Opens ZIP archives, such as Word and Excel files, that are small enough to unpack in memory."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from fairseq_ext.errors import InputError, loading

MAX_UNPACKED_BYTES = 500_000_000


def open_archive(content: bytes, name: str) -> ZipFile:
    """Opens an archive whose declared sizes are within the limit. `zipfile` holds it to them."""
    with loading(name):
        archive = ZipFile(BytesIO(content))
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to over {MAX_UNPACKED_BYTES:,} bytes, the limit")
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise InputError(f"{name} is compressed in a way that office files never are")
    return archive


def read_member(archive: ZipFile, member: str, name: str) -> bytes:
    """Unpacks a member a block at a time, so that one which lies about its size costs little."""
    with loading(name), archive.open(member) as stream:
        return b"".join(iter(lambda: stream.read(1 << 20), b""))
