import random
import sys

import pytest
from helpers import run

from fairseq_ext.alignment.words import align, ibm1_table


@pytest.mark.parametrize("is_quick", [False, True])
def test_links_of_a_word_for_word_language_are_found(is_quick):
    draw = random.Random(1)
    sources = [draw.sample(["NULL", *"abcdefghijk"], 4) for _ in range(60)]
    targets = [[source[n].upper() for n in (1, 0, 2, 3)] for source in sources]
    links = align([*sources, []], [*targets, ["A"]], is_quick=is_quick)
    assert links == [[(0, 1), (1, 0), (2, 2), (3, 3)]] * 60 + [[]]


def test_the_seed_decides_links_that_the_text_does_not():
    words = [[f"{n}{letter}" for letter in "abcd"] for n in range(4)]
    sides = words, [sentence[:3] for sentence in words]
    assert align(*sides, seed=1) == align(*sides, seed=1, cores=2) != align(*sides, seed=2)


def test_one_round_of_model_1_shares_each_target_word_equally():
    # In the first pair x and y each give a third to a; in the second, x gives it a half.
    table = ibm1_table([["a", "NULL"], ["a"]], [["x", "y"], ["x"]], iterations=1)
    assert table["a"] == pytest.approx({"x": 5 / 7, "y": 2 / 7}, abs=1e-6)
    assert table["NULL"] == pytest.approx({"x": 0.5, "y": 0.5}, abs=1e-6)


def test_on_macos_thot_stays_out_of_the_calling_process():
    script = """
import sys
from fairseq_ext.alignment import words
words.sys = type("sys", (), {"platform": "darwin"})
sides = [["a"], ["b"], ["a", "b"]] * 20, [["x"], ["y"], ["x", "y"]] * 20
table = words.ibm1_table(*sides)
print(max(table["a"], key=table["a"].get), words.align(*sides)[2], "thot" in sys.modules)
"""
    assert run(sys.executable, "-c", script).strip() == "x [(0, 0), (1, 1)] False"
