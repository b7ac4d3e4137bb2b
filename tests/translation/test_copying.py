import pytest
import sample
from helpers import lines, run, write

from fairseq_ext import Translator
from fairseq_ext.corpus.copy_examples import copy_examples
from fairseq_ext.text.codec import TextCodec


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
