import io
from collections import Counter

import pytest
import sample
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from fairseq_ext.text.codec import Rules
from fairseq_ext.text.subwords import Subwords, learn_merges, read_codes, write_codes


def test_merges_are_those_that_subword_nmt_learns():
    # Counts are powers of two, so that pairs from different words never tie.
    counts = Counter({"ab": 64, "abc": 16, "cab": 8, "bca": 1, "ca": 32, "bc": 4})
    codes = io.StringIO()
    learn_bpe([f"{word} {count}" for word, count in counts.items()], codes, 10, is_dict=True)
    theirs = Subwords([tuple(line.split()) for line in codes.getvalue().splitlines()[1:]])
    ours = Subwords(learn_merges(counts, 10))
    assert [ours.split(word) for word in counts] == [theirs.split(word) for word in counts]
    assert learn_merges(counts, 2) == [("a", "b</w>"), ("c", "a</w>")]


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", " ".join(english for english, _ in sample.corpus(200)) + " a&b <x> well-known"),
        ("th", "พี่ซื้อกุ้งที่นี่ แม่ทำน้ำส้ม พี่ทำน้ำกุ้ง ที่นี่มีส้ม"),
        ("mn", "ᠭᠡᠷ\u202fᠲᠦ ᠰᠢᠨ\u180eᠡ ᠡᠳ\u180b ᠭᠡᠷ\u202fᠦᠨ"),
    ],
)
def test_subword_nmt_cuts_the_same_with_our_codes_file(tmp_path, lang, text):
    words = Rules(lang, "word+bpe").tokenizer.split(text)
    write_codes(tmp_path / "codes", learn_merges(Counter(words), 25))
    ours = Subwords(read_codes(tmp_path / "codes"))
    with (tmp_path / "codes").open(encoding="utf-8") as codes:
        expected = BPE(codes).segment_tokens(words)
    assert [piece for word in words for piece in ours.split(word)] == expected


def test_a_piece_outside_the_vocabulary_is_taken_apart():
    merges = [("l", "o"), ("lo", "w")]
    assert Subwords(merges).split("lows") == ["low@@", "s"]
    assert Subwords(merges, {"lo@@", "w@@", "s"}).split("lows") == ["lo@@", "w@@", "s"]


def test_a_corpus_of_single_characters_needs_no_merges():
    assert learn_merges(Counter("我你我他"), 100) == []
    assert Subwords([]).split("我") == ["我"]
