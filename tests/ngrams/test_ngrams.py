import gzip
import math

import numpy as np
import pytest
from helpers import ROOT, lines, write
from hypothesis import given
from hypothesis import strategies as st

from fairseq_ext import InputError
from fairseq_ext.ngrams.arpa import read_arpa, write_arpa
from fairseq_ext.ngrams.model import NgramModel
from fairseq_ext.ngrams.snapshot import snapshot_of, write_snapshot

CASES = ROOT / "tests/cases/moses"
KENLM = CASES / "decode/lm.arpa"
CORPUS = [line.split() for line in lines(CASES / "corpus.tgt")]
SENTENCES = st.lists(st.lists(st.sampled_from("abcd"), max_size=6), min_size=1, max_size=30)


def entries(path):
    rows = (line.split("\t") for line in lines(path) if "\t" in line)
    return {ngram: [float(p), *map(float, backoff)] for p, ngram, *backoff in rows}


def by_definition(table, order, sentence):
    def score(ngram):
        if " ".join(ngram) in table:
            return table[" ".join(ngram)][0]
        return table.get(" ".join(ngram[:-1]), [0, 0])[1] + score(ngram[1:])

    words = ["<s>", *(word if word in table else "<unk>" for word in sentence), "</s>"]
    return sum(score(words[max(0, end - order) : end]) for end in range(2, len(words) + 1))


def test_estimates_equal_kenlms(tmp_path):
    write_arpa(NgramModel.estimate(CORPUS, 3), tmp_path / "lm")
    ours, theirs = entries(tmp_path / "lm"), entries(KENLM)
    assert ours.keys() == theirs.keys()
    for ngram, values in theirs.items():
        assert ours[ngram] == pytest.approx(values, abs=1e-6), ngram


def test_sentence_scores_equal_moses():
    scores = read_arpa(KENLM).log_probabilities([["kuru"], ["doma", "ral", "ni"]])
    assert scores * math.log(10) == pytest.approx([-3.83105, -9.89048], abs=1e-4)


@given(SENTENCES, SENTENCES, st.integers(1, 6))
def test_scores_follow_the_backoff_rule_and_survive_a_file(tmp_path_factory, train, test, order):
    path = tmp_path_factory.getbasetemp() / "property.arpa"
    model = NgramModel.estimate(train, order)
    write_arpa(model, path)
    table = entries(path)
    expected = [by_definition(table, order, sentence) for sentence in test]
    assert model.log_probabilities(test) == pytest.approx(expected, abs=1e-5)
    assert np.array_equal(read_arpa(path).log_probabilities(test), model.log_probabilities(test))


def test_no_sentences_get_no_scores_and_markers_in_text_are_unknown_words():
    model = NgramModel.estimate([["a", "<s>", "</s>", "b"]], 3)
    assert model.log_probabilities([]).shape == (0,)
    assert len(set(model.log_probabilities([["<s>"], ["</s>"], ["new"]]))) == 1


def test_a_file_named_gz_is_gzipped(tmp_path):
    write_arpa(read_arpa(KENLM), tmp_path / "lm.gz")
    assert gzip.decompress((tmp_path / "lm.gz").read_bytes()).startswith(b"\\data\\\nngram 1=40\n")


def test_a_snapshot_is_used_only_if_sound_and_its_file_is_unchanged(tmp_path):
    path, other = tmp_path / "lm", NgramModel.estimate([["other"]], 2)
    write(path, lines(KENLM))
    write_snapshot(other, path)
    assert read_arpa(path).words == other.words
    other.levels[1].keys[0] = 10**6
    write_snapshot(other, path)
    assert "kuru" in read_arpa(path).words
    write_snapshot(NgramModel.estimate([["other"]], 2), path)
    write(path, [*lines(KENLM), ""])
    assert "kuru" in read_arpa(path).words
    snapshot_of(path).write_bytes(b"damaged")
    assert "kuru" in read_arpa(path).words


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-1.2463464\tkuru", "x\tkuru", ":10: expected a log-probability"),
        ("-1.2463464\tkuru", "nan\tkuru", ":10: expected a log-probability"),
        ("\tkuru </s>", "\tzebra </s>", ":49: 'zebra' is not among"),
        ("\tnemi </s>", "\tkuru </s>", ":50: this 2-gram is listed twice"),
        ("\tsol &#93; &#124;", "\tya ya ya", ":290: its history is not listed"),
        ("-1.2463464\tkuru", "0.5\tkuru", ":10: expected a log-probability of 0 or less"),
        ("kuru\t-0.1336874", "kuru\t1e39", ":10: expected a log-probability"),
        ("ngram 3=128", "", r":169: expected \\end"),
        ("ngram 2=119", "ngram 3=119", ":3: expected `ngram 2=COUNT`"),
        ("ngram 2=119", "ngram 2=120", "found 119 2-grams, not 120"),
        ("\\end\\", "", "truncated"),
        ("\\data\\", "", "not an ARPA"),
    ],
)
def test_a_damaged_file_is_named_with_its_line(tmp_path, old, new, message):
    path = write(tmp_path / "lm", [line.replace(old, new) for line in lines(KENLM)])
    with pytest.raises(InputError, match=message):
        read_arpa(path)
