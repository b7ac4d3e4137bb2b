import json
import unicodedata
from collections import Counter

import pytest
from helpers import ROOT, lines, run
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_ext.text.codec import GRANULARITIES, Rules
from fairseq_ext.text.subwords import Subwords, join_pieces, learn_merges

# Model-written cases.
CASES = [json.loads(line) for line in lines(ROOT / "tests/cases/text.jsonl")]
LANGUAGES = ["en", "zh", "th", "mn", "ug", "fr"]
TROUBLE = [
    *"@@ ||| <unk> <s> </s> <pad> </w> ▁ ￭ &amp; &#64; &#9601; & # ; ' . , 3 don't".split(),
    *" \t\r\u2028\u202f\u00a0\u180e\u180b\u200b\u200d\ufeff\u0301",
    *"我 喜欢 中国 。 น้ำ เ แมว ำ ํ า ้ ๆ ᠭᠡᠷ ᠲᠦ ᠃ сайн ئالما ﻪ ، é 👍🏽".split(),
]
texts = st.lists(st.sampled_from(TROUBLE) | st.characters(), max_size=25).map("".join)


@pytest.mark.parametrize("unit", ["word", "char"])
@pytest.mark.parametrize("lang", sorted({case["lang"] for case in CASES}))
def test_segment_then_undo_gives_the_expected_text(lang, unit):
    cases = [case for case in CASES if case["lang"] == lang]
    command = ["fairseq-ext", "segment", "--lang", lang, "--unit", unit]
    segmented = run(*command, stdin="".join(case["input"] + "\n" for case in cases))
    restored = run(*command, "--undo", stdin=segmented)
    assert restored.split("\n")[:-1] == [case["expect"] for case in cases]
    for case, tokens in zip(cases, segmented.split("\n"), strict=False):
        if unit == "word" and "words" in case:
            assert len(tokens.split()) == case["words"], case["id"]


@pytest.mark.parametrize("granularity", GRANULARITIES)
@pytest.mark.parametrize("lang", LANGUAGES)
@settings(max_examples=120)
@given(text=texts, merges=st.integers(0, 30))
def test_any_text_survives_as_pieces_that_fairseq_can_hold(lang, granularity, text, merges):
    rules = Rules(lang, granularity)
    line = rules.normalize(text)
    words = rules.tokenizer.split(line)
    subwords = Subwords(learn_merges(Counter(words * 2), merges))
    pieces = [piece for word in words for piece in subwords.split(word)]

    assert rules.tokenizer.join(join_pieces(" ".join(pieces))) == line
    assert " ".join(pieces).split() == pieces
    assert not {"<s>", "</s>", "<pad>", "<unk>"} & {*words, *pieces}
    assert not any("|" in piece or piece[0] == "ำ" for piece in pieces)
    assert not any(unicodedata.category(piece[0]).startswith("M") for piece in pieces)


@pytest.mark.parametrize("lang", LANGUAGES)
@settings(max_examples=300)
@given(text=texts)
def test_normalising_twice_changes_nothing_more(lang, text):
    normalize = Rules(lang, "word").normalize
    assert normalize(normalize(text)) == normalize(text)
    assert unicodedata.is_normalized("NFC", normalize(text))


@pytest.mark.parametrize(
    ("lang", "granularity", "segmenter", "text", "tokens"),
    [
        ("en", "word", None, "I don't pay $3.50, Tom!", "I don't pay $￭ 3.50 ￭, Tom ￭!"),
        ("en", "char", None, "a b", "a ▁ b"),
        ("zh", "word", "jieba", "我喜欢café и 北京", "我 喜欢 café ▁ и ▁ 北京"),
        ("zh", "word", "rjieba", "我喜欢café и 北京", "我 喜欢 café ▁ и ▁ 北京"),
        ("zh", "char", None, "用PDF", "用 P D F"),
        ("zh", "char+bpe", None, "使用PDF文件", "使 用 PDF 文 件"),
        ("th", "word", "nlpo3", "ฉันรักแมว มาก", "ฉัน รัก แมว ▁ มาก"),
        ("th", "word", "pythainlp", "ฉันรักแมว มาก", "ฉัน รัก แมว ▁ มาก"),
        ("th", "char", None, "น้ำดี", "น้ำ ดี"),
        ("mn", "word", None, "ᠭᠡᠷ\u202fᠲᠦ᠃", "ᠭᠡᠷ&#8239;ᠲᠦ ￭᠃"),
        ("ug", "word", None, "بارمۇ؟", "بارمۇ ￭؟"),
    ],
)
def test_text_is_cut_where_a_reader_would_cut_it(lang, granularity, segmenter, text, tokens):
    assert Rules(lang, granularity, segmenter).tokenizer.split(text) == tokens.split(" ")


@pytest.mark.parametrize(
    ("lang", "pieces", "text"),
    [("zh", "米 饭 ￭; 书 (￭ a ￭)", "米饭;书(a)"), ("en", "I like ▁ rice ▁ ￭.", "I like rice.")],
)
def test_a_copied_token_loses_the_other_languages_marker(lang, pieces, text):
    assert Rules(lang, "word").join(pieces) == text
