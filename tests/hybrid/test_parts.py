import numpy as np
import pytest

from fairseq_ext.hybrid.context import AFTER, BEFORE, NEITHER, NOTHING
from fairseq_ext.hybrid.labels import label
from fairseq_ext.hybrid.tuning import tune
from fairseq_ext.ngrams.mixture import fit_shares, mix
from fairseq_ext.ngrams.model import NgramModel


def test_labels_follow_the_links():
    # The first two words swap, the third has no translation, and target word 23 has no link.
    labels = label(6, [np.array([21, 20, 23, 24])], [[(0, 1), (1, 0), (3, 3)]])
    assert sorted(labels.words.tolist()) == [[1, 20], [2, 21], [3, NOTHING], [4, 23], [4, 24]]
    assert labels.orders[0, 1, :4].tolist() == [AFTER, NEITHER, BEFORE, -1]
    assert labels.followers.tolist() == [[2, 4, 3, 1, 5, -1]]


def test_a_last_word_with_no_link_stays_in_its_own_sentence():
    labels = label(4, [np.array([20, 21]), np.array([22, 23])], [[(0, 0)], [(0, 1), (1, 0)]])
    assert sorted(labels.words.tolist()) == [[1, 20], [2, NOTHING], [2, 21], [5, 23], [6, 22]]
    assert labels.followers.tolist() == [[1, 2, 3, -1], [2, 3, 1, -1]]


def test_tuning_finds_the_feature_that_marks_the_right_translation():
    rng = np.random.default_rng(1)
    references = [rng.integers(50, size=8) for _ in range(100)]
    lists = [
        (
            [right, *(rng.integers(50, size=8) for _ in range(4))],
            rng.normal(size=(5, 2)) / 4 + np.eye(5, 2) * [1, 0],
        )
        for right in references
    ]

    def translate(weights):
        for found, features in lists:
            order = np.argsort(-features @ weights)
            yield [found[n] for n in order], features[order]

    start = np.array([0.0, 0.1])
    assert tune(translate, references, start, 1)[0] < 35
    assert tune(translate, references, start, 6)[0] > 90


def text(words, sentences, seed):
    rng = np.random.default_rng(seed)
    return [list(rng.choice(list(words), 6)) for _ in range(sentences)]


def test_the_shares_are_those_of_the_held_out_text():
    held_out = text("abc", 300, 1) + text("xyz", 100, 2)
    shares = fit_shares([text("abc", 200, 3), text("xyz", 200, 4), text("pq", 200, 5)], held_out, 1)
    assert shares[:2] / shares[:2].sum() == pytest.approx([0.75, 0.25], abs=0.01)
    assert shares[2] < 0.1


def test_a_text_mixed_with_nothing_else_gives_its_own_model():
    own, held_out = text("abcdefgh", 200, 1), text("abcdefgh", 20, 2)
    mixed = mix([own, text("abcdefgh", 200, 3)], np.array([1.0, 0.0]), 4)
    expected = NgramModel.estimate(own, 4).log_probabilities(held_out)
    assert mixed.log_probabilities(held_out) == pytest.approx(expected, abs=1e-3)


def test_a_mixture_gives_a_distribution_after_any_history():
    model = mix([text("abcdef", 60, 1), text("defghi", 300, 2)], np.array([0.6, 0.4]), 5)
    for history in text("abcdefghi", 20, 3):
        going_on = model.token_scores([[*history, word] for word in "abcdefghi?"])[0]
        ending = model.token_scores([history])[0][-1]
        total = (10 ** going_on.reshape(10, -1)[:, -2]).sum() + 10**ending
        assert 0.9 < total < 1.001
