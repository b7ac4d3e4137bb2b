import json

import pytest
import sample
from helpers import FAST, TINY_TRANSFORMER, lines, run, write

from fairseq_ext import Translator
from fairseq_ext.corpus.copy_examples import copy_examples
from fairseq_ext.text.codec import GRANULARITIES, TextCodec
from fairseq_ext.translation.engines.codec_tokenizer import CodecTokenizer
from fairseq_ext.translation.names import NameFinder


@pytest.fixture(scope="module")
def codec(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copying")
    rows = [*map("\t".join, sample.corpus(400)), "Zinc is at 7.5 or 2890.\t锌是7.5或2890。"]
    corpus = write(folder / "c.tsv", rows)
    held_out = write(folder / "h.tsv", map("\t".join, sample.UNSEEN.items()))
    run(
        *("fairseq-ext", "prepare", "-s", "en", "-t", "zh", "--copy", "--train", corpus),
        *("--valid", held_out, "--test", held_out, "--out", folder / "data"),
    )
    return TextCodec.load(folder / "data")


def test_an_example_has_a_stand_in_where_a_name_and_its_translation_were(codec):
    pairs = list(
        zip(lines(codec.folder / "train.en"), lines(codec.folder / "train.zh"), strict=True)
    )
    examples = copy_examples(codec, pairs, seed=1)
    for sides in examples:
        source, target = (sorted(p for p in side if p.startswith("<")) for side in sides)
        assert source == target != []
    assert any(source[0] == target[0] for source, target in examples)


def test_a_trained_model_copies_a_new_name_in_its_place(trained):
    for exact in (False, True):
        translator = Translator.load(trained / "model", exact=exact)
        found = translator.translate(["Zbigniew likes to eat rice.", "We like to read books. 🙂"])
        assert found == ["Zbigniew喜欢吃米饭。", "我们喜欢读书。 🙂"]


def test_a_lone_capital_is_copied_unless_it_is_a_common_word(codec):
    names = NameFinder(codec.source.language, CodecTokenizer(codec))
    assert names.find("I like M.") == [(7, 8)]


@pytest.mark.parametrize("granularity", GRANULARITIES)
def test_a_character_that_is_known_only_inside_a_word_is_not_copied(
    corpus, tmp_path, cli, granularity
):
    cli(
        "prepare",
        "-szh",
        "-ten",
        "--train",
        corpus,
        "--granularity",
        granularity,
        "--out",
        tmp_path,
    )
    codec = TextCodec.load(tmp_path)
    names = NameFinder(codec.source.language, CodecTokenizer(codec))
    assert names.find("我们喜欢鑫。") == [(4, 5)]


def test_each_span_that_both_sides_have_makes_an_example(codec):
    pairs = [
        ("Tom reads %s at a.org, 12:30.", "汤姆12:30在a.org读%s。"),
        ("We read %d.", "我们读书。"),
    ]
    ((source, target),) = copy_examples(codec, pairs, seed=1)
    assert [piece for piece in source if piece[0] == "<"] == ["<copy0>", "<copy1>", "<copy2>"]
    assert target == ["汤", "姆", "<copy2>", "在", "<copy1>", "读", "<copy0>", "。"]


def test_a_model_with_a_shared_vocabulary_scores_only_target_pieces(corpus, tmp_path, cli):
    cli("prepare", "-sen", "-tzh", "--bpe", "joint", "--train", corpus, "--out", tmp_path / "d")
    training = ["--arch", "lowres_transformer", *TINY_TRANSFORMER, "--share-all-embeddings"]
    training += ["--max-update", "1", "--batch-size", "200", "--lr", "0.001"]
    run("fairseq-train", tmp_path / "d", *FAST, *training, "--save-dir", tmp_path)
    cli(
        "export", tmp_path / "checkpoint_last.pt", "--data", tmp_path / "d", "--out", tmp_path / "m"
    )
    written = json.loads((tmp_path / "m/target_vocabulary.json").read_text())
    assert set(written[4:]) == set("".join(lines(tmp_path / "d/train.zh")))
    assert set(cli("translate", tmp_path / "m", stdin="We like tea.").strip()) <= set(written)
