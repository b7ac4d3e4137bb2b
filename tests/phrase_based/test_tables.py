import gzip
from collections import Counter
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from helpers import ROOT, lines, run, write
from hypothesis import given
from hypothesis import strategies as st

from fairseq_ext import InputError
from fairseq_ext.phrase_based.corpus import read_pairs
from fairseq_ext.phrase_based.extraction import extract, pattern_links
from fairseq_ext.phrase_based.links import read_links
from fairseq_ext.phrase_based.orientations import MODELS, table_name
from fairseq_ext.phrase_based.rows import read_rows, read_rules
from fairseq_ext.phrase_based.tables import write_tables

CASES = ROOT / "tests/cases/moses"
TABLES = ["phrase-table", *map(table_name, MODELS)]


def build(folder, sources, targets, links):
    sides = read_pairs(write(folder / "src", sources), write(folder / "tgt", targets))
    write_tables(*sides, read_links(write(folder / "align", links), *sides), folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    corpus = (lines(CASES / f"corpus.{side}") for side in ("src", "tgt", "align"))
    return build(tmp_path_factory.mktemp("tables"), *corpus)


@pytest.mark.parametrize("name", TABLES)
def test_tables_equal_moses_byte_for_byte(tables, name):
    assert lines(tables / name) == lines(CASES / name)


@pytest.mark.parametrize("name", ["lex.e2f", "lex.f2e"])
def test_word_probabilities_equal_moses(tables, name):
    assert lines(tables / name) == lines(CASES / name)


def test_default_scores_are_the_share_of_all_occurrences(tables):
    labels = [line.split()[-2:] for line in lines(CASES / "orientations.wbe-msd")]
    expected = [
        (Counter(direction)[name] + 0.5) / (len(labels) + 1.5)
        for direction in zip(*labels, strict=True)
        for name in ("mono", "swap", "other")
    ]
    (found,) = lines(tables / "default-scores.wbe-msd")
    assert list(map(float, found.split(","))) == pytest.approx(expected, abs=1e-6)


def test_the_command_reads_files_as_windows_and_gzip_leave_them(tmp_path):
    options = []
    for side in ("src", "tgt", "align"):
        text = "\ufeff" + "\r\n".join(lines(CASES / f"corpus.{side}"))
        (tmp_path / f"{side}.gz").write_bytes(gzip.compress(text.encode()))
        options += [f"--{side}", tmp_path / f"{side}.gz"]
    assert run("fairseq-ext", "smt", "tables", *options, "--out", tmp_path / "out").startswith(
        "236"
    )
    for name in TABLES:
        assert (tmp_path / "out" / name).read_bytes() == (CASES / name).read_bytes()


@given(st.sets(st.tuples(st.integers(0, 8), st.integers(0, 8)), max_size=9))
def test_extracted_pairs_are_those_that_no_link_leaves(links):
    spans = [span for span in combinations_with_replacement(range(9), 2) if span[1] - span[0] < 7]
    expected = {}
    for (s1, s2), (t1, t2) in product(spans, spans):
        touching = {(s, t) for s, t in links if s1 <= s <= s2 or t1 <= t <= t2}
        if touching and all(s1 <= s <= s2 and t1 <= t <= t2 for s, t in touching):
            expected[s1, s2 + 1, t1, t2 + 1] = {(s - s1, t - t1) for s, t in touching}
    found = extract(np.array(sorted(links), np.int64).reshape(-1, 2), 9, 9)
    assert len(found.spans) == len(expected)
    for span, pattern in zip(found.spans, found.patterns.tolist(), strict=True):
        assert set(pattern_links(pattern)) == expected[tuple(span.flat)]


def test_bars_and_markers_in_the_text_are_escaped(tmp_path):
    out = build(tmp_path, ["||| a\u00a0b"], ["<s> x|||y"], ["0-1 1-0"])
    (rows,) = read_rows(out / "phrase-table", 4)
    bars = "&#124;" * 3
    assert rows.sources == [f"{bars} a\u00a0b", bars, "a\u00a0b"]
    assert rows.targets == [f"&lt;s&gt; x{bars}y", f"x{bars}y", "&lt;s&gt;"]


@pytest.mark.parametrize(
    ("sources", "links", "message"),
    [
        (["a", "b"], ["0-0", "0-1"], "align:2: link 0-1 is out of range"),
        (["a", "b"], ["0-0", "0:0"], "align:2: '0:0' is not a link"),
        (["a", "b"], ["0-0"], "align has 1 line for 2"),
        (["a", "b"], ["", ""], "no phrase pairs"),
        (["a"], ["0-0"], "same number of lines"),
        (["a", "b " * 1001], ["0-0", "0-0"], "src:2: 1,001 words"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(tmp_path, sources, links, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path, sources, ["x", "y"], links)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a ||| 1 1 1 1 1 1", "expected `source"),
        ("a ||| b ||| 1 1 1 1 1", "expected 6 values, found 5"),
        ("a ||| b ||| 1 1 1 1 1 1 1 1", "expected 6 values, found 8"),
        ("a ||| b ||| 1 1 1 1 1 1 |||\ra ||| c ||| 1 1 1 1 1 1", "holds a CR"),
        ("a ||| b |||", "expected 6 values, found 0"),
        ("a ||| ||| b ||| 1 1 1 1 1 1", "expected `source"),
        ("a ||| b ||| 1 1 1 1 1 0,5", "'0,5' is not a number"),
        ("a ||| b ||| 1 1 1 1 1 nan", "'nan' is not a number"),
        ("a ||| b ||| 1 1 1 1 1 -0.5", "'-0.5' is not a number from 0 to 1"),
    ],
)
def test_a_malformed_row_is_named_with_its_line(tmp_path, row, message):
    table = write(tmp_path / "table", [*["a ||| b ||| 1 1 1 1 1 1"] * 9000, "", row])
    with pytest.raises(InputError, match=f"table:9002: {message}"):
        list(read_rules(table))


def test_a_byte_order_mark_inside_a_line_is_not_a_word(tmp_path):
    sides = read_pairs(write(tmp_path / "s", ["a \ufeff \ufeffb"]), write(tmp_path / "t", ["x"]))
    assert sides == ([["a", "b"]], [["x"]])


def test_a_last_row_without_a_newline_is_read(tmp_path):
    (tmp_path / "table").write_text("a  b\t|||\tc ||| 1 2 3 4 5 6")
    (rows,) = read_rows(tmp_path / "table", 6)
    assert (rows.sources, rows.targets) == (["a b"], ["c"])
    assert rows.values.tolist() == [[1, 2, 3, 4, 5, 6]]
