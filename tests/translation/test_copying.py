import pytest
import sample
from helpers import lines, run, write

from fairseq_ext import Translator
from fairseq_ext.corpus.copy_examples import copy_examples
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.translation.copying import Copier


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


@pytest.mark.parametrize(
    ("line", "hidden"),
    [
        ("Tom likes tea.", []),
        ("Tom likes tea; we do not.", []),
        ("Marta Lindholm likes 9082 books.", ["Marta Lindholm", "9082"]),
        ("Mary likes 😀 to drink Ω in the a380.", ["😀", "Ω", "a380"]),
        ("Tom likes (50%) tea at 7:25, in the 2890s.", ["50%", "7:25", "2890s"]),
        ("We write to tom@home.net, we do.", ["tom@home.net"]),
    ],
)
def test_only_what_the_model_cannot_know_is_hidden(codec, line, hidden):
    shown, found = Copier(codec).hide(codec.source.encode(line))
    assert list(found.values()) == hidden
    assert [piece for piece in shown if piece.startswith("<")] == list(found)


@pytest.mark.parametrize(
    ("translation", "text"),
    [
        ("<copy1> 喜 欢 <copy0> 。", "12喜欢A & B。"),
        ("<copy0> <copy1> 好", "A & B 12好"),
        ("<copy1> 和 <copy1> 和 <copy5> 。", "12和和。A & B"),
    ],
)
def test_each_hidden_text_comes_back_exactly_once(codec, translation, text):
    pieces = Copier(codec).restore(translation.split(), {"<copy0>": "A & B", "<copy1>": "12"})
    assert codec.target.decode(" ".join(pieces)) == text


def test_foreign_words_in_chinese_take_one_stand_in_together(tmp_path):
    corpus = write(tmp_path / "c.tsv", map("\t".join, sample.corpus(100)))
    run("fairseq-ext", "prepare", "-szh", "-ten", "--copy", "--train", corpus, "--out", tmp_path)
    codec = TextCodec.load(tmp_path)
    pieces = codec.source.encode("我喜欢Open Office在https://a.org/b。")
    assert Copier(codec).hide(pieces) == (
        ("我", "喜", "欢", "<copy0>", "在", "<copy1>", "。"),
        {"<copy0>": "Open Office", "<copy1>": "https://a.org/b"},
    )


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
        assert found == ["Zbigniew喜欢吃米饭。", "我们喜欢读书。🙂"]
