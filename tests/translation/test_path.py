"""The text path around made-up engines, whose behaviour is known."""

import math
import random
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_ext import Translator
from fairseq_ext.text.languages import get_language
from fairseq_ext.text.placeholders import PLACEHOLDERS
from fairseq_ext.translation.engines.base import Engine, Found
from fairseq_ext.translation.glossary import Glossary
from fairseq_ext.translation.line import Line


class Words:
    """A tokeniser that knows each word in lower case, and a few with a capital."""

    placeholders, longest_source, length_penalty = 3, 12, 1.0

    def encode(self, sentence):
        return tuple(re.findall(r"[\w']+|\S", sentence))

    def decode(self, pieces):
        return re.sub(r" (?=[.,?!])", "", " ".join(pieces))

    decode_source = decode

    def longest_translation(self, source):
        return 99

    def log_probability(self, text):
        if text in ("Tom", "I"):
            return -1.0
        return -math.inf if not text.isascii() or text.isupper() else -9.0 - text.istitle()

    def can_translate(self, word):
        return word.isascii() and not word.startswith("Zb")


class Scripted(Engine):
    """`rewrite` gives, for a source, each piece to write and the place that it attends to."""

    def __init__(self, rewrite):
        self.tokenizer, self.rewrite, self.seen = Words(), rewrite, []

    def search(self, sources, search):
        self.seen += sources
        found = []
        for source in sources:
            written = self.rewrite(source)
            rows = [[float(n == place) for n in range(len(source))] for _, place in written]
            found.append([Found([p for p, _ in written], -1.0, rows if search.attention else ())])
        return found


def same(source):
    return [(piece, place) for place, piece in enumerate(source)]


def backwards(source):
    words = [pair for pair in same(source) if pair[0] != "."]
    return words[::-1] + [pair for pair in same(source) if pair[0] == "."]


def forgetful(source):
    return [pair for pair in same(source) if pair[0] not in PLACEHOLDERS]


def unruly(source):
    """Drops, repeats, shuffles and invents, the same way each time for one source."""
    rng = random.Random(" ".join(source))
    pool = [*same(source) * 2, *((junk, 0) for junk in ["%s", "<b>", "9", PLACEHOLDERS[5], "."])]
    return rng.sample(pool, rng.randint(1, len(source) + 2))


def translator(rewrite, target="en"):
    return Translator(Scripted(rewrite), (get_language("en"), get_language(target)))


def translate(rewrite, line):
    return translator(rewrite).translate([line])[0]


WORDS = st.sampled_from("the cat sat on my mat , . ? Go".split())
SPANS = [
    *("https://a.org/x?q=1", "me@b.org", "notes.txt", "{name}", "%1$s", "&amp;", "`ls -l`"),
    *("12:30", "-17", "$4.50", "35%", "2024-01-02", "808", "😀", "<x/>", "Zbigniew"),
]


@given(st.lists(WORDS | st.sampled_from(SPANS), max_size=40), st.sampled_from(["en", "zh"]))
def test_each_span_comes_out_as_often_as_it_went_in(tokens, target):
    (found,) = translator(unruly, target).translate([" ".join(tokens)])
    assert [found.count(span) for span in SPANS] == [tokens.count(span) for span in SPANS]
    assert not re.search(f"%s|<b>|[{PLACEHOLDERS}\ufffc]", found)


@given(st.lists(WORDS | st.sampled_from(["%s", "%d", "%.2f", "{}"]), max_size=30))
def test_positional_placeholders_keep_their_order(tokens):
    found = translate(unruly, " ".join(tokens))
    assert re.findall(r"%[sd]|%\.2f|\{\}", found) == [t for t in tokens if t[0] in "%{"]


@given(
    st.recursive(
        WORDS | st.sampled_from(["<x/>", "<br/>", "5", "\t"]),
        lambda inner: st.tuples(st.sampled_from(["b", "i", "g", "p"]), st.lists(inner)).map(
            lambda pair: f"<{pair[0]}>{' '.join(pair[1])}</{pair[0]}>"
        ),
    )
)
def test_tags_come_out_once_and_nested(line):
    def tags(text):
        return sorted(node.tag for node in ElementTree.fromstring(f"<r>{text}</r>").iter())

    assert tags(translate(unruly, line)) == tags(line)


@given(st.text(max_size=60), st.sampled_from([same, unruly]))
def test_any_line_gets_one_line(line, rewrite):
    (review,) = translator(rewrite).review([line.replace("\n", " ")])
    assert "\n" not in review["translation"]
    for sentence in review["sentences"]:
        assert sentence["source"] in review["source"]
        assert sentence["translation"] in review["translation"]


@pytest.mark.parametrize(
    ("rewrite", "line", "expected"),
    [
        (backwards, "We <b>saw the</b> cat.", "cat <b>the saw</b> We."),
        (backwards, "We [saw **big** red](a.org) cats.", "cats [red **big** saw](a.org) We."),
        (same, "<i>We ran. We</i> sat.", "<i>We ran. We</i> sat."),
        (backwards, "<td>We ran.</td><td>We sat.</td>", "<td>ran We.</td><td>sat We.</td>"),
        (backwards, "  - [ ] We ran.\tWe sat.  ", "  - [ ] ran We.\tsat We.  "),
        (backwards, '"We ran. We sat."', '"ran We. sat We."'),
        (backwards, "We got %d/%d and %s.", "%d/%d and %s got We."),
        (backwards, "We earned 3 million.", "3 million earned We."),
        (forgetful, "We saw a.org over there.", "We saw a.org over there."),
        (
            backwards,
            "<u>We <b>saw <i>big</i></b></u> cats.",
            "cats <u><b><i>big</i> saw</b> We</u>.",
        ),
        (same, "PLEASE ASK TOM ABOUT a.org.", "PLEASE ASK TOM ABOUT a.org."),
        (backwards, "We ran…", "ran We…"),
        (lambda source: same(source)[:2], "We ran...", "We ran..."),
        (backwards, "B. We ran.", "B. ran We."),
        (backwards, "|We ran|We sat|", "|ran We|sat We|"),
        (backwards, "-We ran. -I sat.", "-ran We. -sat I."),
        (backwards, "[Loud music] We ran.", "[music Loud] ran We."),
        (backwards, "(We ran.)", "(ran We.)"),
        (backwards, "We ran.We sat.", "ran We. sat We."),
        (same, "We ran in the 1990s.", "We ran in the 1990s."),
        (same, "12:30 --> ๑๒", "12:30 --> 12"),
    ],
)
def test_what_is_copied_goes_to_its_place(rewrite, line, expected):
    assert translate(rewrite, line) == expected


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("I can’t swim.", "I can't swim ."),
        ("I don&#39;t know.", "I don't know ."),
        ("We ﬁnd it.", "We find it ."),
        ("Ｗｅ ｒａｎ！", "We ran !"),
        ("PLEASE ASK TOM.", "Please ask Tom ."),
        ("Please Ask The Cat.", "Please ask the cat ."),
        ("then i asked tom.", "Then I asked Tom ."),
        ("We do NOT swim.", "We do not swim ."),
        ("We said “no” to it.", 'We said " no " to it .'),
    ],
)
def test_the_model_reads_its_own_spelling(line, read):
    engine = Scripted(same)
    Translator(engine, (get_language("en"),) * 2).translate([line])
    assert engine.seen == [tuple(read.split())]


def test_nothing_longer_than_the_model_knows_reaches_it_and_no_word_is_lost():
    engine, words = Scripted(same), [f"w{'o' * n}rd" for n in range(50)]
    line = "So " + " ".join(words[:20]) + ", " + " ".join(words[20:]) + "."
    (found,) = Translator(engine, (get_language("en"),) * 2).translate([line])
    assert max(map(len, engine.seen)) <= Words.longest_source
    assert re.findall(r"wo*rd", found) == words


@pytest.mark.parametrize(
    ("written", "expected", "flags"),
    [("seven", "We have seven cats.", []), ("8", "We have 7 cats.", ["repaired_number"])],
)
def test_a_number_may_become_a_word_but_not_another_number(written, expected, flags):
    def rewrite(source):
        return [(written if p == "7" or p in PLACEHOLDERS else p, n) for p, n in same(source)]

    (review,) = translator(rewrite).review(["We have 7 cats."])
    assert (review["translation"], review["flags"]) == (expected, flags)


def test_a_scale_word_is_not_added_to_a_number():
    def rewrite(source):
        return [("共", 0), (PLACEHOLDERS[0], 2), ("万", 2)]

    assert translator(rewrite, "zh").translate(["We earned 3 million."]) == ["共 300万"]


def repaired(source, target, line, written):
    """Translate with a model that reads any word and the number 5, and writes `written`."""
    engine = Scripted(lambda _: [(written.format(*PLACEHOLDERS), 0)])
    engine.tokenizer.can_translate = lambda word: word == "5" or not word.isdigit()
    return Translator(engine, (get_language(source), get_language(target))).translate([line])[0]


@pytest.mark.parametrize(
    ("source", "target", "line", "written", "expected"),
    [
        ("fr", "en", "137 millions de gens.", "{0} million people.", "137 million people."),
        ("mn", "zh", "137 ᠲᠦᠮᠡᠨ ᠬᠦᠮᠦᠨ᠃", "{0}万人。", "137万人。"),
        ("mn", "zh", "137 түмэн хүн.", "{0}万人。", "137万人。"),
        ("mn", "zh", "137 их наяд төгрөг.", "{0}万图格里克。", "137万亿图格里克。"),
        ("en", "zh", "Some 13.7 bn people.", "约{0}亿人。", "约137亿人。"),
        ("en", "zh", "Some 137 lakh people.", "约{0}人。", "约1370万人。"),
        ("en", "de", "Some 137 m people.", "Etwa {0} Millionen.", "Etwa 137 Millionen."),
        ("en", "zh", "I'm number 137.", "我是第{0}万名。", "我是第137名。"),
        ("mn", "zh", "137 хүн.", "{0}万人。", "137人。"),
    ],
)
def test_a_number_keeps_the_scale_that_its_source_may_have(source, target, line, written, expected):
    assert repaired(source, target, line, written) == expected


@pytest.mark.parametrize(
    ("line", "written", "expected"),
    [
        ("Up 15% and 20 percent.", "上涨{0}%和{1}%。", "上涨15%和20%。"),
        ("Up 15% and 5 percent.", "上涨{0}和5%。", "上涨15%和5%。"),
        ("Up 15% today.", "今天%上涨30%。", "今天上涨15%。"),
        ("Sent %s at 20 percent.", "{0}已发送{1}%。", "%s已发送20。"),
    ],
)
def test_a_percent_sign_stays_unless_it_is_spare_or_spoils_a_format(line, written, expected):
    assert repaired("en", "zh", line, written) == expected


@pytest.mark.parametrize(
    ("source", "line", "written", "expected"),
    [
        ("mn", "Инфляци 12%-д хүрсэн.", "通胀达到{0}-了。", "通胀达到12%了。"),
        ("mn", "Би 5-р ангид сурдаг.", "我上5 - 年级。", "我上5年级。"),
        ("ug", "ئۇ 1987-يىلى تۇغۇلغان.", "他{0}-年出生。", "他1987年出生。"),
        ("mn", "Өсөлт 12%-аас 15% хүртэл.", "增长{0}-{1}。", "增长12%-15%。"),
        ("mn", "Энэ 5-гидрокситриптамин.", "这是5-羟色胺。", "这是5-羟色胺。"),
    ],
)
def test_the_hyphen_before_a_suffix_is_not_copied_into_chinese(source, line, written, expected):
    assert repaired(source, "zh", line, written) == expected


def test_a_digit_from_the_newest_unicode_is_carried_over():
    one = "\U00011de1"  # in Tolong Siki, from Unicode 17
    assert translate(same, f"We have {one} cat.") in (f"We have {one} cat.", "We have 1 cat.")


@pytest.mark.parametrize(
    ("source", "line", "target", "written"),
    [
        ("en", "3 to 5 million", "zh", ["300万", "500万"]),
        ("en", "between $2 and $3 billion", "zh", ["$20亿", "$30亿"]),
        ("en", "from 500 to 2 million, or 500-2 million", "zh", ["500", "200万", "500-200万"]),
        ("en", "one and a half million", "zh", ["150万"]),
        ("en", "a $3-million house", "zh", ["$300万"]),
        ("en", "2 million 300 years ago", "zh", ["200万", "300"]),
        ("en", "1 million 2 million", "zh", ["100万", "200万"]),
        ("th", "2 แสน 5 หมื่นบาท", "zh", ["25万"]),
        ("th", "๑. มี 3 ถึง 5 ล้านคน", "zh", ["1. ", "300万", "500万"]),
        ("ug", "3 مىليون 500 مىڭ، 2 مىڭ 500", "zh", ["350万", "2500"]),
        ("zh", "3万5，3万500，三到五万，－5度", "en", ["35000", "30500", "30000", "50000", "-5"]),
        ("zh", "6千8百万人，1亿2000万", "en", ["68 million", "120 million"]),
        ("zh", "十二、有3000多万人", "en", ["12、", "30 million+"]),
    ],
)
def test_a_number_in_several_parts_keeps_its_value(source, line, target, written):
    items = Line.parse(line, get_language(source), get_language(target)).items
    assert [item.text for item in items.values()] == written


def test_chinese_has_no_space_around_a_quotation_but_one_between_numbers():
    def joined(source):
        return [("".join(source).replace(".", "。"), 0)]

    found = translator(joined, "zh").translate(['Say "We ran. We sat." Go.', "Go 2 million 300."])
    assert found == ['Say"Weran。Wesat。"Go。', "Go 200万 300。"]


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("The cat {x} ran.", "big feline"),
        ("The cat 12:30 ran.", "Felix 10"),
        ("So 21 {x} ran.", "twenty one"),
    ],
)
def test_a_lost_span_never_breaks_up_a_term_or_a_number(line, written):
    def rewrite(source):
        return [*zip(written.split(), [1, 2], strict=True), ("ran", 3), (".", 4)]

    english = get_language("en")
    glossary = Glossary([("cat", written)], english)
    (found,) = Translator(Scripted(rewrite), (english, english), glossary=glossary).translate(
        [line]
    )
    assert written in found
    assert line.split()[2] in found


def test_a_loop_is_cut_unless_the_source_has_one():
    def looping(source):
        return [*same(source)[:2], *same(source)[1:3] * 4]

    (review,) = translator(looping).review(["We ran far."])
    assert (review["translation"], review["flags"][0]) == ("We ran ran far", "repetition")
    assert translate(same, "It was no no no no good.") == "It was no no no no good."


def test_a_review_says_what_was_copied_and_why():
    copied, unread, named = translator(same).review(
        ["12:30", "ภาษา", "We met Zbigniew. It rained."]
    )
    assert (copied["origin"], copied["confidence"], copied["flags"]) == ("copied", 1, [])
    assert (unread["origin"], unread["translation"]) == ("copied", "ภาษา")
    assert (unread["confidence"], unread["flags"]) == (0, ["unknown_words"])
    assert [(s["source"], s["flags"]) for s in named["sentences"]] == [
        ("We met Zbigniew.", ["unknown_words"]),
        ("It rained.", []),
    ]
    assert named["confidence"] == pytest.approx(math.exp(-2 / 7), abs=1e-4)


@pytest.mark.parametrize(("term", "searches"), [("cat", 1), ("feline", 2), ("ca", 2)])
def test_a_term_is_hidden_only_if_the_model_translates_it_otherwise(term, searches):
    engine, english = Scripted(same), get_language("en")
    glossary = Glossary([("cat", term)], english)
    (review,) = Translator(engine, (english, english), glossary=glossary).review(["The cat ran."])
    assert (review["translation"], len(engine.seen)) == (f"The {term} ran.", searches)
    assert review["terms"] == [{"source": "cat", "target": term}]


@pytest.mark.parametrize(("stop", "gap"), [("。", ""), (".", " ")])
def test_chinese_sentences_have_a_space_between_them_only_after_an_ascii_stop(stop, gap):
    chinese = translator(lambda source: [("好", 0), (stop, 1)], "zh")
    (one,) = chinese.translate(["We go."])
    assert one.endswith(stop)
    assert chinese.translate(["We go. We stay."]) == [one + gap + one]


def test_a_labels_access_key_is_kept_from_the_model():
    def leave(source):
        return [("leave" if [word.lower() for word in source] == ["exit"] else "wrong", 0)]

    (review,) = translator(leave).review(["E&xit"])
    assert translator(leave).translate(["E&xit"]) == [review["translation"]]
    for part in (review, *review["sentences"]):
        assert (part["source"], part["translation"].lower()) == ("E&xit", "leave(&x)")
