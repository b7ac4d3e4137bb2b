import gzip
from collections import Counter

import numpy as np
import pytest
from helpers import ROOT, lines, run, write
from hypothesis import given
from hypothesis import strategies as st

from fairseq_ext import InputError
from fairseq_ext.phrase_based.examples import balance
from fairseq_ext.phrase_based.rebuilding import (
    OrientationCounts,
    interpolate,
    keep_agreeing,
    rebuild,
)
from fairseq_ext.phrase_based.rows import read_rules

CASES = ROOT / "tests/cases/moses"
MSD, PHRASES = CASES / "reordering-table.wbe-msd-bidirectional-fe", CASES / "phrase-table"
RULES = [
    "a ||| both ||| 0.6 0.2 0.2 0.2 0.6 0.2",
    "b ||| previous ||| 0.6 0.2 0.2 0.6 0.2 0.2",
    "c ||| neither ||| 0.2 0.2 0.6 0.2 0.2 0.6",
]


def always(previous, following):
    return lambda rules: np.tile([previous, following], (len(rules.values), 1, 1))


MONOTONE_THEN_SWAP = always([0.5, 0.25, 0.25], [0.1, 0.7, 0.2])


@pytest.mark.parametrize(
    ("directions", "kept"), [(2, ["a ||| both"]), (1, ["a ||| both", "b ||| previous"])]
)
def test_agreeing_rules_take_the_prediction_and_the_others_go(tmp_path, directions, kept):
    (tmp_path / "in.gz").write_bytes(gzip.compress("\r\n".join(RULES).encode()))
    policy = keep_agreeing(MONOTONE_THEN_SWAP, directions)
    report = rebuild(tmp_path / "in.gz", policy, tmp_path / "out.gz")
    written = gzip.decompress((tmp_path / "out.gz").read_bytes()).decode()
    assert written == "".join(f"{pair} ||| 0.5 0.25 0.25 0.1 0.7 0.2\n" for pair in kept)
    assert report.read.tolist() == [[2, 0, 1], [1, 1, 1]]
    assert report.kept.tolist() == [[len(kept), 0, 0], [len(kept) - 1, 1, 0]]


def test_a_table_may_lose_every_rule(tmp_path):
    rebuild(write(tmp_path / "in", RULES[2:]), keep_agreeing(MONOTONE_THEN_SWAP), tmp_path / "out")
    assert lines(tmp_path / "out") == []


def test_a_late_fault_leaves_the_earlier_output_alone(tmp_path):
    table, out = (
        write(tmp_path / "in", [*RULES * 5000, "d ||| e"]),
        write(tmp_path / "out", ["old"]),
    )
    with pytest.raises(InputError, match="in:15001"):
        rebuild(table, keep_agreeing(MONOTONE_THEN_SWAP), out)
    assert lines(out) == ["old"]
    assert sorted(tmp_path.iterdir()) == [table, out]


def test_counts_are_recovered_from_a_table_that_lacks_some_rows():
    seen = Counter()
    for line in lines(CASES / "orientations.wbe-msd"):
        source, target, labels = line.split(" ||| ")
        seen.update((source, target, *label) for label in enumerate(labels.split()))
    (rules,) = read_rules(CASES / "decode/reordering-table.half")
    assert OrientationCounts(PHRASES)(rules).tolist() == [
        [[seen[*pair, side, label] for label in ("mono", "swap", "other")] for side in (0, 1)]
        for pair in zip(rules.sources, rules.targets, strict=True)
    ]


def test_interpolating_a_flat_prediction_is_moses_smoothing(tmp_path):
    rebuild(MSD, interpolate(always([1 / 3] * 3, [1 / 3] * 3), PHRASES, 1.5), tmp_path / "out")
    assert lines(tmp_path / "out") == lines(MSD)


def test_the_prediction_counts_as_so_many_occurrences(tmp_path):
    phrases = write(tmp_path / "phrases", ["a ||| both ||| 1 1 1 1 ||| 0-0 ||| 9 9 1 ||| |||"])
    policy = interpolate(MONOTONE_THEN_SWAP, phrases, 3)
    rebuild(write(tmp_path / "in", RULES[:1]), policy, tmp_path / "out")
    assert lines(tmp_path / "out") == ["a ||| both ||| 0.625 0.1875 0.1875 0.075 0.775 0.15"]
    with pytest.raises(InputError, match=r"phrases lacks `b \|\|\| previous`"):
        rebuild(write(tmp_path / "in", RULES[1:]), policy, tmp_path / "out")


def test_the_random_control_keeps_as_many_rules_unchanged(tmp_path):
    command = ["fairseq-ext", "smt", "rebuild", MSD, "--random-like", write(tmp_path / "3", RULES)]
    assert run(*command, "--out", tmp_path / "out").startswith("kept 3 of 236 rules (1.3%)")
    assert len(set(lines(tmp_path / "out")) & set(lines(MSD))) == 3
    assert "would be overwritten" in run(*command, "--out", tmp_path / "3", status=1)
    assert "needs --interpolate" in run(*command, "--weight=3", "--out", tmp_path / "o", status=1)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a ||| b ||| 2 0 0 1 0 0", "in:1: '2' is not a number from 0 to 1"),
        (f"a ||| {'b ' * 101}||| 1 0 0 1 0 0", "in:1: a phrase has over 100 words"),
    ],
    ids=["probability", "phrase"],
)
def test_a_rule_out_of_range_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        list(read_rules(write(tmp_path / "in", [row])))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1), st.integers(8, 80))
def test_each_direction_is_sampled_down_to_its_rarest_class(classes, most):
    labels = np.eye(4)[classes]
    balanced = balance(labels, most)
    assert (balanced <= labels).all()
    for direction, own in enumerate(zip(*classes, strict=True)):
        size = min(*Counter(own).values(), most // 8)
        assert balanced[:, direction].sum(axis=0).tolist() == [size * (n in own) for n in range(4)]
