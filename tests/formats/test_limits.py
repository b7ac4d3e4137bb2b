import gzip
import os
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import ROOT, write
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_ext import InputError
from fairseq_ext.corpus.given_trees import GivenTrees
from fairseq_ext.formats.conllu import read_conllu
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.ngrams.arpa import read_arpa
from fairseq_ext.phrase_based.config import Reordering
from fairseq_ext.phrase_based.decoder import Decoder
from fairseq_ext.phrase_based.moses_ini import read_config
from fairseq_ext.phrase_based.rows import count_rules
from fairseq_ext.text.codec import Rules

ENGLISH = Rules("en", "word")


def sparse(path, size):
    path.touch()
    os.truncate(path, size)
    return path


def test_a_large_file_is_refused_from_its_size(tmp_path):
    with pytest.raises(InputError, match="big holds over 1,000,000,000 bytes"):
        read_lines(sparse(tmp_path / "big", 10**9 + 1))
    big = sparse(tmp_path / "big", 4 * 10**9 + 1)
    config = read_config(ROOT / "tests/cases/moses/decode/distance.ini")
    files = {"phrase_table": big, "language_model": big, "reordering": Reordering("wbe-msd", big)}
    for name, file in files.items():
        with pytest.raises(InputError, match="big holds over 4,000,000,000 bytes"):
            Decoder(replace(config, **{name: file}))


def test_gzipped_files_and_pipes_are_measured_by_what_they_hold(tmp_path, monkeypatch):
    monkeypatch.setattr("fairseq_ext.formats.lines.MAX_TEXT_BYTES", 1000)
    path = tmp_path / "c.gz"
    path.write_bytes(gzip.compress(b"a\n" * 500))
    assert read_lines(path) == ["a"] * 500
    path.write_bytes(gzip.compress(b"a\n" * 501))
    reader, writer = os.pipe()
    os.write(writer, b"a" * 1001)
    os.close(writer)
    for source in (path, Path(f"/dev/fd/{reader}")):
        with pytest.raises(InputError, match="over 1,000 bytes"):
            read_lines(source)
    os.close(reader)


def test_blank_lines_count_too(tmp_path, monkeypatch):
    monkeypatch.setattr("fairseq_ext.formats.lines.MAX_TEXT_LINES", 3)
    with pytest.raises(InputError, match="over 3 lines"):
        read_lines(write(tmp_path / "c", [""] * 4))


@pytest.mark.parametrize("read", [read_lines, read_conllu, read_arpa, read_config, count_rules])
def test_every_reader_refuses_a_long_line(tmp_path, read):
    with pytest.raises(InputError, match="c:2: line is over 1,000,000"):
        read(write(tmp_path / "c", ["", "a" * 1_000_001]))


def test_a_long_sentence_may_have_a_given_tree_but_is_not_for_the_parser(tmp_path):
    rows = (f"{n + 1}\ta\t_\t_\t_\t_\t{n}\tdep\t_\t_" for n in range(1001))
    path = write(tmp_path / "c", rows)
    assert GivenTrees([path], ENGLISH, "utf-8").find("a" * 1001).heads == list(range(1001))
    with pytest.raises(InputError, match="c:1: the sentence has over 1,000 words"):
        read_conllu(path)


@settings(max_examples=20)
@given(st.text("\u0301\u0323\u0344\u0e48\u0e38\u0e31\u0f73\u0dd9\u0dcf", min_size=2, max_size=6))
def test_a_long_run_of_marks_is_still_nfc(marks):
    line = f"ê{marks * 500}a"
    assert ENGLISH.normalize(line) == unicodedata.normalize("NFC", line)
