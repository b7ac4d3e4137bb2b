import codecs
import io

import pytest

from fairseq_ext import InputError
from fairseq_ext.formats.lines import find_encoding, stream_lines


def read(data, encoding="utf-8"):
    return [line for block in stream_lines(io.BytesIO(data), "in", encoding) for line in block]


@pytest.mark.parametrize("good", [500, 50_000])
@pytest.mark.parametrize(
    ("encoding", "fault"),
    [
        ("utf-8", b"\xff"),
        ("utf-8", b"\0"),
        ("utf-8", b"a" * 1_200_000),
        ("gb18030", b"\xff"),
        ("utf-16-be", b"\xdc\x00"),
    ],
    ids=["byte", "NUL", "long", "gb18030", "utf-16"],
)
def test_the_lines_before_a_fault_are_delivered(good, encoding, fault):
    lines = [f"第{number}行" for number in range(good)]
    data = "\n".join([*lines, "坏"]).encode(encoding) + fault + "\n好\n".encode(encoding)
    delivered = []
    with pytest.raises(InputError, match=f"^in:{good + 1}: "):
        for block in stream_lines(io.BytesIO(data), "in", encoding):
            delivered += block
    assert delivered == lines


@pytest.mark.parametrize("named", ["utf-8", "utf-16", "windows-874"])
@pytest.mark.parametrize("saved", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_decides_the_encoding(saved, named):
    assert read("\ufeffแมว\r\n猫".encode(saved), named) == ["แมว", "猫"]


@pytest.mark.parametrize(
    ("name", "codec", "text"),
    [
        ("windows-874", "cp874", "แมว…"),
        ("TIS-620", "cp874", "แมว…"),
        ("cp874", "cp874", "แมว"),
        ("gb2312", "gbk", "朱镕基"),
        ("cp936", "gbk", "猫"),
        ("gb18030", "gb18030", "ᠮᠣᠩᠭᠣᠯ"),
        ("utf-8-sig", "utf-8", "猫"),
    ],
)
def test_encodings_have_the_names_that_people_know(name, codec, text):
    assert read(codecs.encode(text, codec), name) == [text]


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_other_names_are_refused(name):
    with pytest.raises(LookupError):
        find_encoding(name)
