import json
import random
import re
from itertools import product

import numpy as np
import pytest
import torch
from helpers import ENV, run, write
from scipy.special import expit

from fairseq_ext import InputError
from fairseq_ext.data.phrase_examples import Examples, Layout
from fairseq_ext.models.orientation import OrientationModelConfig, OrientationRNN
from fairseq_ext.phrase_based.classifier import Classifier, accuracy_table
from fairseq_ext.phrase_based.examples import describe, encode, write_examples
from fairseq_ext.phrase_based.rebuilding import keep_agreeing, rebuild
from fairseq_ext.phrase_based.vectors import Vectors, train_gensim
from fairseq_ext.tasks.orientation import predict

#: The first word of a target phrase gives its "previous" class, and the last its "next" class.
CLASSES = dict(zip("abcdefghij", [0, 0, 0, 0, 0, 0, 1, 1, 2, 2], strict=True))
_draw = random.Random(1)
TEXT = [[*"abcdefghijabc"[start : start + 4]] for start in _draw.choices(range(10), k=600)]


@pytest.fixture(scope="module")
def gensim_model():
    return train_gensim(TEXT, size=16, epochs=20, seed=1)


@pytest.fixture(scope="module")
def vectors(gensim_model):
    return Vectors.from_gensim(gensim_model)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, vectors):
    folder = tmp_path_factory.mktemp("classifier")
    rows = []
    for words in product(CLASSES, repeat=3):
        values = ("0.6" if n == CLASSES[word] else "0.2" for word in words[::2] for n in range(3))
        rows.append(f"x ||| {' '.join(words)} ||| {' '.join(values)}")
    write_examples(write(folder / "table", rows), [vectors], folder / "examples")
    return folder


@pytest.fixture(scope="module")
def log(folder):
    """Of training with the paper's optimiser and schedule, at a rate for the impatient."""
    return run(
        *("fairseq-train", folder / "examples", "--user-dir", "fairseq_ext", "--task=orientation"),
        *("--arch=orientation_rnn", "--hidden-size=32", "--optimizer=sgd", "--momentum=0.9"),
        *("--lr=0.1", "--lr-scheduler=inverse_time", "--lr-decay=0.01", "--batch-size=40"),
        *("--max-update=300", "--save-dir", folder, "--log-format=json", "--save-interval=100"),
        "--validate-interval=100",
    )


def infer(model, phrase, sigmoid):
    """The rule for a new phrase, written plainly on gensim's own arrays."""
    words = [word for word in phrase.split() if word in model.wv]
    padded = ["\0"] * 5 + words + ["\0"] * 5
    vector = np.zeros(model.vector_size)
    for rate, (n, word) in product(np.linspace(0.025, 0.0001, 5), enumerate(words)):
        weights = model.syn1[model.wv.get_vecattr(word, "point")]
        logits = weights @ np.append(vector, model.wv[padded[n : n + 5] + padded[n + 6 : n + 11]])
        errors = (1.0 - model.wv.get_vecattr(word, "code") - sigmoid(logits)) * (abs(logits) < 6)
        vector += rate * errors @ weights[:, : len(vector)]
    return vector


def gensims_sigmoid(logits):
    """Its table has 1,000 entries from -6 to 6, and it takes 83 of them for each unit."""
    return expit(np.floor((logits + 6) * 83) * 12 / 1000 - 6)


@pytest.mark.parametrize("phrase", ["a", "j c", "d unseen a h", "a b c d e f g j j"])
def test_inference_is_gensims_with_an_exact_sigmoid(gensim_model, vectors, monkeypatch, phrase):
    start = "gensim.models.doc2vec.pseudorandom_weak_vector"
    monkeypatch.setattr(start, lambda size, **_: np.zeros(size, np.float32))
    monkeypatch.setattr(gensim_model, "sample", 0)
    theirs = gensim_model.infer_vector(phrase.split(), epochs=5)
    assert theirs == pytest.approx(infer(gensim_model, phrase, gensims_sigmoid), abs=1e-5)
    ours = vectors.encode(["j c", phrase, "j c"])[1][1]
    assert ours == pytest.approx(infer(gensim_model, phrase, expit), abs=1e-6)


def test_vectors_are_the_same_in_another_process_with_another_hash_seed(vectors, tmp_path):
    text = write(tmp_path / "text", map(" ".join, TEXT))
    options = ["--size=16", "--epochs=20", "--out", tmp_path / "out"]
    run("fairseq-ext", "smt", "vectors", text, *options, env=ENV | {"PYTHONHASHSEED": "7"})
    ours, theirs = Vectors.load(tmp_path / "out").encode(["a b"]), vectors.encode(["c d e", "a b"])
    assert np.array_equal(ours[1][0], theirs[1][1])


def test_vectors_that_point_outside_their_tree_are_refused(vectors, tmp_path):
    vectors.save(tmp_path)
    np.save(tmp_path / "nodes.npy", vectors.network.nodes + 1000)
    with pytest.raises(InputError, match="is damaged"):
        Vectors.load(tmp_path)


def test_too_little_text_is_refused():
    with pytest.raises(InputError, match="too little text"):
        train_gensim([["a", "b"], ["a", "a"]], size=8, epochs=1, seed=1)


def test_splits_share_no_phrase_and_training_is_balanced_and_shuffled(folder):
    splits = [Examples.load(folder / "examples", name) for name in ("train", "valid", "test")]
    phrases = [tuple(words) for split in splits for words in split.sides[0].words.tolist()]
    assert len(set(phrases)) == len(phrases)
    assert np.ptp(splits[0].labels.sum(axis=0), axis=1).tolist() == [0, 0]
    assert splits[0].labels[-60:].sum(axis=0).min() > 0


def test_unbalanced_examples_keep_every_rule(folder, vectors, tmp_path):
    sizes = write_examples(folder / "table", [vectors], tmp_path, is_balanced=False)
    assert sum(sizes.values()) == len(CLASSES) ** 3
    assert (Examples.load(tmp_path, "train").labels.sum(axis=2) == 1).all()


def test_a_prediction_ignores_the_rest_of_its_batch(vectors):
    config = OrientationModelConfig(edge_embed_dim=4)
    torch.manual_seed(1)
    model = OrientationRNN(config, Layout(4, describe([vectors] * 2))).eval()
    alone = predict(model, encode([vectors] * 2, ["a b"], ["unseen"]))
    together = predict(model, encode([vectors] * 2, ["c d e f", "a b"], ["g h", "unseen"]))
    assert together[1] == pytest.approx(alone[0], abs=1e-6)


def test_the_rate_falls_as_in_the_paper(log):
    last = json.loads(re.findall(r"\| train \| (.*)", log)[-1])
    assert float(last["train_lr"]) == pytest.approx(0.1 / (1 + 0.01 * 300), rel=1e-3)


def test_the_rnn_learns_a_rule_and_applies_it_to_unseen_phrases(log, folder, vectors):
    checkpoint = folder / "checkpoint_last.pt"
    rows = accuracy_table([("RNN", folder / "examples", checkpoint)]).splitlines()[2:]
    majorities = Examples.load(folder / "examples", "test").labels[:, :, 0].mean(axis=0)
    for row, majority in zip(rows, majorities, strict=True):
        cells = [cell.strip() for cell in row.split("|")[3:-1]]
        assert cells == ["M 100.0, S 100.0, D 100.0", "100.0", "100.0", f"{100 * majority:.1f}"]

    rules = ["x ||| g a i ||| 0 1 0 0 0 1", "x ||| a a i ||| 0 1 0 0 0 1"]
    policy = keep_agreeing(Classifier(checkpoint).predictor([vectors]))
    rebuild(write(folder / "rules", rules), policy, folder / "rebuilt")
    assert re.fullmatch(r"x \|\|\| g a i \|\|\|( \S+){6}\n", (folder / "rebuilt").read_text())


def test_other_vectors_are_refused(log, folder, vectors):
    classifier = Classifier(folder / "checkpoint_last.pt")
    with pytest.raises(InputError, match="other vectors"):
        classifier.predictor([Vectors.from_gensim(train_gensim(TEXT, 16, epochs=1, seed=2))])
    with pytest.raises(InputError, match="leave out --source-vectors"):
        classifier.predictor([vectors, vectors])
