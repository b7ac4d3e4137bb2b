"""Turns the bytes of a whole file into text."""

from io import BytesIO

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import decode_stream


def decode(content: bytes, name: str, encoding: str) -> str:
    """Decodes as the byte-order mark says, which is dropped, or else as `encoding`."""
    blocks = []
    try:
        for block in decode_stream(BytesIO(content), encoding):
            blocks.append(block)
    except InputError as error:
        number = sum(block.count("\n") for block in blocks) + 1
        raise InputError(f"{name}:{number}: {error}") from None
    return "".join(blocks).removeprefix("\ufeff")
