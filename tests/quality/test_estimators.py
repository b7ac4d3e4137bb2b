"""From labelled translations to every kind of estimator."""

import json
import shutil

import numpy as np
import pytest
import sample
import torch
import toys
from helpers import lines, run, tagged, write
from sacrebleu import corpus_chrf as chrf
from sklearn import pipeline, preprocessing, svm
from torch.testing import assert_close

from fairseq_ext import InputError, QualityEstimator, Translator
from fairseq_ext.modules.gru import GRU
from fairseq_ext.modules.weights import read_weights
from fairseq_ext.quality import examples, svr

SYSTEMS = ["svr", "mean", "gru+features", "fine-tuned", "cross-encoder"]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    return toys.edited_translations(tmp_path_factory.mktemp("quality") / "toy", 800)


@pytest.fixture(scope="module")
def out(labelled, encoder):
    out = labelled.parent / "run"
    command = "fairseq-ext", "recipe", "quality_estimation", "-s", "zh", "-t", "en"
    options = "--train", labelled, "--out", out, "--encoder", encoder, "--systems", *SYSTEMS
    run(
        *command,
        *options,
        "--updates",
        500,
        "--",
        "--embed-dim",
        32,
        "--hidden-size",
        96,
        "--lr",
        0.01,
    )
    return out


def test_gru_equals_torchs_and_skips_padding():
    torch.manual_seed(1)
    ours, theirs = GRU(3, 5), torch.nn.GRU(3, 5, batch_first=True)
    theirs.load_state_dict({f"{name}_l0": weight for name, weight in ours.state_dict().items()})
    x, padding = torch.randn(2, 6, 3), torch.tensor([[1, 1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1]]).bool()
    found, expected = ours.run(x, padding=padding)[-1], theirs(x[~padding].view(2, 4, 3))[1][0]
    assert_close(found, expected)
    assert_close(
        torch.autograd.grad(found.square().sum(), list(ours.parameters())),
        torch.autograd.grad(expected.square().sum(), list(theirs.parameters())),
    )


def test_every_system_learns_and_the_best_is_kept(out):
    found = {name: json.loads((out / name / "predictions.json").read_text()) for name in SYSTEMS}
    pearson = {
        name: {split: np.corrcoef(*columns.values())[0, 1] for split, columns in splits.items()}
        for name, splits in found.items()
    }
    table = (out / "results.md").read_text()
    for name, scores in pearson.items():
        assert scores["test"] > 0.6, name
        assert f" {scores['test']:.3f} (" in table
    best = max(pearson, key=lambda name: pearson[name]["valid"])
    for path in (out / best / "model").iterdir():
        assert (out / "model" / path.name).read_bytes() == path.read_bytes()


def test_a_cross_encoder_trains_twice_over_a_small_set(out):
    assert "epoch 2/2  100%" in (out / "cross-encoder/.stages/model.log").read_text()


@pytest.mark.parametrize("system", SYSTEMS)
def test_one_score_a_line_whatever_the_batch(out, labelled, system, tmp_path):
    estimator = QualityEstimator.load(shutil.copytree(out / system / "model", tmp_path / "moved"))
    sources = [*lines(labelled.with_suffix(".src"))[:20], "他" * 900, "</s>", "茶", "", " "]
    translations = [*lines(labelled.with_suffix(".mt"))[:20], "he " * 900, "<s>", "", "tea", ""]
    scores = estimator.predict(sources, translations)
    assert all(0 <= score <= 1 for score in scores)
    assert scores[-3:] == [1, 1, 0]
    alone = [estimator.predict([s], [t])[0] for s, t in zip(sources, translations, strict=True)]
    assert scores == pytest.approx(alone, abs=1e-5)
    assert estimator.predict([], []) == []
    with pytest.raises(InputError, match="1 source, but 0"):
        estimator.predict(["茶"], [])


def test_the_words_to_check_are_those_that_an_editor_changed(out, labelled, cli, tmp_path):
    sources, translations, edited = (
        lines(labelled.with_suffix(s))[:150] for s in (".src", ".mt", ".pe")
    )
    spaced = [f"\u200b  {line}" for line in translations]
    files = "--src", write(tmp_path / "src", sources), "--mt", write(tmp_path / "mt", spaced)
    output = cli("qe", "predict", out / "cross-encoder/model", *files, "--words")
    reviews = list(map(json.loads, output.splitlines()))
    marks = [(n, mark) for n, review in enumerate(reviews) for mark in review["check"]]
    assert all(spaced[n][mark["start"] : mark["end"]] == mark["word"] for n, mark in marks)
    gone = [mark["word"].strip("\u200b ") not in edited[n] for n, mark in marks]
    assert sum(gone) > 0.7 * len(gone) > 20
    assert "needs a cross-encoder" in cli(
        "qe", "predict", out / "svr/model", *files, "--words", status=1
    )


def test_a_translator_and_parallel_text_give_labels(trained, cli, tmp_path):
    pairs = [
        (en, zh if n % 2 else "完全不同的句子") for n, (en, zh) in enumerate(sample.corpus(300))
    ]
    corpus = write(
        tmp_path / "c.tsv", (f"{en}\t{zh}{'' if n % 2 else n}" for n, (en, zh) in enumerate(pairs))
    )
    options = "--train", corpus, "--translator", trained / "model", "--out", tmp_path / "data"
    cli("qe", "prepare", "-s", "en", "-t", "zh", *options)
    found = examples.stored(tmp_path / "data", "train")
    unrelated = [e.label for e in found if "句子" in e.post_edit]
    assert np.mean(unrelated) > 0.9
    assert np.mean([e.label for e in found if "句子" not in e.post_edit]) < 0.1


def test_stored_svr_predicts_what_scikit_learn_does(out, tmp_path):
    data = out / "data"
    features = np.load(data / "train.features.npy")[:200]
    labels = [example.label for example in examples.stored(data, "train")][:200]
    model = shutil.copytree(out / "svr/model", tmp_path / "model")
    chosen = svr.train_svr(features, labels, model, seed=1)
    whiten = preprocessing.FunctionTransformer(lambda x: x @ svr.whitening_matrix(features))
    theirs = pipeline.make_pipeline(whiten, svm.SVR(**chosen))
    expected = theirs.fit(features, labels).predict(np.load(data / "test.features.npy")).clip(0, 1)
    sources, translations, *_ = map(list, zip(*examples.stored(data, "test"), strict=True))
    assert svr.SVR.load(model, None).predict(sources, translations) == pytest.approx(
        expected, abs=0.003
    )


def test_encoders_are_frozen_unless_asked(out):
    grus = torch.load(out / "gru_pair/checkpoints/checkpoint_best.pt")["model"]
    assert grus["from_en.sentence.embedding.weight"].equal(grus["into_en.embedding.weight"])
    for system, frozen in ("gru+features", True), ("fine-tuned", False):
        weights = read_weights(out / system / "model/regressor.safetensors")
        assert (
            weights["encoders.1.gru.weight_hh"].equal(grus["from_en.sentence.gru.weight_hh"])
            == frozen
        )


def test_both_directions_translate(cli, out, tmp_path):
    checkpoint = out / "gru_pair/checkpoints/checkpoint_best.pt"
    for source, target, option in ("zh", "en", []), ("en", "zh", ["--reverse"]):
        cli("export", checkpoint, "--data", out / "data", "--out", tmp_path / source, *option)
        found = Translator.load(tmp_path / source).translate(lines(out / f"data/test.{source}"))
        wanted = lines(out / f"data/test.{target}")
        shifted = [*wanted[1:], wanted[0]]  # what a model that ignored its source would score
        assert chrf(found, [wanted]).score > chrf(found, [shifted]).score + 10
    task = "--user-dir", "fairseq_ext", "--task", "dual_translation", "-s", "en", "-t", "zh"
    output = run("fairseq-generate", out / "data", *task, "--path", checkpoint, "--beam", 4)
    assert tagged(output, "D") == found

    quality = "--quality", out / "svr/model"
    output = cli("translate", tmp_path / "zh", *quality, stdin="他喜欢喝茶。\n\n")
    (translation, score), blank = (line.split("\t") for line in output.splitlines())
    files = write(tmp_path / "src", ["他喜欢喝茶。"]), write(tmp_path / "mt", [translation])
    assert cli("qe", "predict", quality[1], "--src", files[0], "--mt", files[1]) == f"{score}\n"
    assert blank == ["", "0.0000"]
    assert "is for zh to en" in cli("translate", tmp_path / "en", *quality, status=1)
    assert "swapped" in cli(
        "qe", "predict", quality[1], "--src", files[1], "--mt", files[0], status=1
    )
