"""Whether the two sides translate each other, on a language made of random words."""

import csv
import json
import random
import re
from itertools import permutations

import pytest
import sample
from helpers import lines, write


def made_up(count, seed=1):
    """Sentences of 5 to 12 words out of 300, each word with one Chinese character."""
    rng = random.Random(0)
    words = sorted({"".join(rng.choices("bdfgklmnaeiou", k=4)) for _ in range(300)})
    rng, weights = random.Random(seed), [1 / (rank + 5) for rank in range(len(words))]
    chosen = [rng.choices(range(len(words)), weights, k=rng.randint(5, 12)) for _ in range(count)]
    return (
        [" ".join(words[n] for n in row) for row in chosen],
        ["".join(chr(0x4E00 + n) for n in reversed(row)) for row in chosen],
    )


@pytest.fixture
def prepare(cli, tmp_path):
    def call(sources, targets, *options, status=0):
        write(tmp_path / "c.en", sources)
        write(tmp_path / "c.zh", targets)
        command = ["prepare", "-s", "en", "-t", "zh", "--train", tmp_path / "c"]
        printed = cli(*command, "--out", tmp_path / "out", *options, status=status)
        if status:
            return printed
        with (tmp_path / "out/dropped.tsv").open(encoding="utf-8-sig", newline="") as file:
            return {int(row["line"]): row["reason"] for row in csv.DictReader(file, delimiter="\t")}

    return call


def exchanged(targets, count):
    chosen = random.Random(1).sample(range(len(targets)), count)
    targets = list(targets)
    for here, text in zip(chosen, [targets[n] for n in [*chosen[1:], chosen[0]]], strict=True):
        targets[here] = text
    return targets, {number + 1 for number in chosen}


def test_clean_corpora_lose_nothing(prepare):
    assert prepare(*made_up(1000)) == {}
    for size in (10, 60, 1000):
        assert prepare(*zip(*sample.corpus(size), strict=True)) == {}


def test_a_word_list_has_too_little_to_judge_and_is_kept(prepare):
    assert prepare(map("".join, permutations("abcdef")), map(chr, range(20000, 20720))) == {}


@pytest.mark.parametrize("count", [10, 200])
def test_exchanged_targets_are_dropped_by_line(prepare, count):
    sources, targets = made_up(1000)
    targets, bad = exchanged(targets, count)
    dropped = prepare(sources, targets)
    assert set(dropped.values()) == {"not a translation"}
    assert len(bad & dropped.keys()) >= 0.85 * count and len(dropped.keys() - bad) <= 10
    assert "not a translation" not in prepare(sources, targets, "--no-alignment-check").values()


def test_every_granularity_drops_the_same_pairs(prepare):
    sources, targets = made_up(400)
    targets, _ = exchanged(targets, 80)
    found = [prepare(sources, targets, "--granularity", name) for name in ("char", "word")]
    assert found[0] == found[1] == prepare(sources, targets) != {}


@pytest.mark.parametrize("start", [0, 300, 800])
@pytest.mark.parametrize("shuffle", [False, True])
def test_a_file_that_is_out_of_step_is_stopped_where_that_begins(prepare, tmp_path, start, shuffle):
    sources, targets = made_up(1000)
    rest = [*targets[start + 1 :], targets[start]]
    rest = random.Random(1).sample(rest, len(rest)) if shuffle else rest
    message = prepare(sources, [*targets[:start], *rest], status=1)
    line = re.search(r"c\.en:(\d+): the sides don't translate each other .* to the end", message)
    assert abs(int(line[1]) - (start + 1)) <= 3
    assert not (tmp_path / "out").exists()


def test_a_given_test_set_is_checked_but_loses_nothing(prepare, tmp_path):
    sources, targets = made_up(200, seed=2)
    write(tmp_path / "t.en", sources)
    write(tmp_path / "t.zh", exchanged(targets, 20)[0])
    prepare(*made_up(600), "--test", tmp_path / "t")
    assert lines(tmp_path / "out/test.en") == sources
    write(tmp_path / "t.zh", [*targets[1:], targets[0]])
    assert "t.en:1: the sides don't" in prepare(*made_up(600), "--test", tmp_path / "t", status=1)


def test_copies_and_swapped_pairs_are_dropped_in_one_script(cli, tmp_path):
    pairs = [(f"the cat has {n} toys", f"die Katze hat {n} Sachen") for n in range(20)]
    pairs += [("Berlin", "Berlin"), ("Click here now", "Click here now")]
    pairs += [("der Hund ist da", "the dog is here")]
    path = write(tmp_path / "c.tsv", map("\t".join, pairs))
    cli("prepare", "-s", "en", "-t", "de", "--train", path, "--out", tmp_path / "out")
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert report["dropped"]["train"] == {"untranslated": 1, "swapped": 1}
