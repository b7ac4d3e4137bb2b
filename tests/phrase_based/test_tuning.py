from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT, lines
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU

from fairseq_ext.phrase_based.decoder import Decoder
from fairseq_ext.phrase_based.mira import Pool, bleu_statistics, corpus_bleu, optimize
from fairseq_ext.phrase_based.moses_ini import read_config
from fairseq_ext.phrase_based.tuning import tune

CASES = ROOT / "tests/cases/moses"
WORDS = st.lists(st.sampled_from("abc"), max_size=12)


@given(WORDS, WORDS)
def test_bleu_equals_sacrebleus(hypothesis, reference):
    theirs = BLEU(tokenize="none").corpus_score([" ".join(hypothesis)], [[" ".join(reference)]])
    ours = bleu_statistics([hypothesis], reference)
    assert ours.tolist() == [[*theirs.counts, *theirs.totals, theirs.ref_len]]
    if all(theirs.counts):
        assert corpus_bleu(ours) == pytest.approx(theirs.score)


def test_mira_finds_the_feature_that_marks_good_translations_and_spares_the_last_weight():
    random = np.random.default_rng(1)
    statistics = bleu_statistics([list("abcdef"), list("abxdxf")] * 50, list("abcdef"))
    features = random.normal(size=(100, 3)) * [0.3, 0.3, 0.01]
    features[::2, 0] += 2
    weights = optimize(
        Pool(np.arange(0, 101, 2), features, statistics), np.array([-1, 1, 1.0]), random
    )
    assert (features[::2] @ weights > features[1::2] @ weights).all()
    assert weights[2] == 1


def test_tuning_repairs_bad_weights_and_repeats():
    sides = [[line.split() for line in lines(CASES / f"corpus.{side}")] for side in ("src", "tgt")]
    bad = {"LM0": (0.0,), "Distortion0": (-0.5,)}
    config = replace(read_config(CASES / "decode/distance.ini"), weights=bad)
    rounds = list(tune(Decoder(config), *sides, rounds=4, seed=1))
    assert rounds[0].config == config
    assert rounds[0].bleu < 50 and rounds[-1].bleu > 80
    sizes = [np.abs(one.config.weight_vector).sum() for one in rounds]
    assert sizes == pytest.approx([0.5 + 1 + 0.2 + 4 * 0.2 + 1] * len(rounds), abs=0.001)
    assert list(tune(Decoder(config, threads=2), *sides, rounds=4, seed=1)) == rounds
