import pytest
import sample
from helpers import lines, write

from fairseq_ext.corpus.monolingual import read_monolingual
from fairseq_ext.text.codec import TextCodec


@pytest.mark.parametrize("options", [[], ["--lowercase"]])
def test_no_sentence_of_a_reference_is_kept_in_any_case(cli, tmp_path, options):
    train = write(tmp_path / "c.tsv", map("\t".join, sample.corpus(30)))
    test = write(tmp_path / "t.tsv", ["Mr. Li is here. The door is open.\t李先生来了。门开着。"])
    cli(
        *("prepare", "-s", "zh", "-t", "en", "--train", train, "--valid", test, "--test", test),
        *("--out", tmp_path / "data", *options),
    )
    leaks = ["The door is open.", "Look. Mr. Li is here.", "it rains. the door is open."]
    mono = write(tmp_path / "mono", [*leaks, "Mr. Wang is out."])
    kept = read_monolingual([mono], TextCodec.load(tmp_path / "data"), "utf-8")
    assert [line.lower() for line in kept] == ["mr. wang is out."]


def test_text_that_was_cut_into_words_is_joined_and_gives_no_reference_away(data, tmp_path):
    reference = lines(data / "test.zh")[0]
    cut = ["今天 天气 很 好 。", "他 在 看 电视 。", "我们 去 商店 吧 。", " ".join(reference)]
    kept = read_monolingual([write(tmp_path / "mono", cut)], TextCodec.load(data), "utf-8")
    assert kept == ["今天天气很好。", "他在看电视。", "我们去商店吧。"]
