import random

import pytest
import toys
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from fairseq_ext import InputError
from fairseq_ext.evaluation.attachment import attachment_scores
from fairseq_ext.formats.conllu import read_conllu
from fairseq_ext.parsing.sources import RandomTrees
from fairseq_ext.parsing.word_order import REWRITERS
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.trees import Tree, depths, fit_tree, parse_pieces


def row(name, form, head="_", label="dep", misc="_"):
    return f"{name}\t{form}\t_\t_\t_\t_\t{head}\t{label}\t_\t{misc}"


GERMAN = [
    "# text = Er geht zum Zug.",
    row(1, "Er", 2),
    row(2, "geht", 0, "root"),
    row("2.1", "fährt"),
    row("3-4", "zum"),
    row(3, "zu", 5),
    row(4, "dem", 5),
    row(5, "Zug", 2, misc="SpaceAfter=No"),
    row(6, ".", 2),
]


def words_and_heads(links):
    """Each piece's word and that word's head, both named by their first piece."""
    return [(place + word, place + head) for place, (word, head) in enumerate(links.tolist())]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_comments_ranges_and_empty_nodes(tmp_path, ending):
    path = tmp_path / "a.conllu"
    path.write_bytes(ending.join(["\ufeff", *GERMAN, "", "", *GERMAN]).encode())
    first, second = read_conllu(path)
    assert first.tree == second.tree
    assert first.tree.words == ["Er", "geht", "zu", "dem", "Zug", "."]
    assert first.tree.heads == [2, 0, 5, 5, 2, 2]
    assert first.text == "Er geht zum Zug."
    assert first.written_tree.heads == [2, 0, 4, 2, 2]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([row(1, "a", 2), row(2, "b", 1), row(3, "c", 0)], ":1: the heads form a cycle"),
        ([row(1, "a", 1)], ":1: the heads form a cycle"),
        ([row(1, "a", 0), row(2, "b", 3)], ":1: word 2 has head 3"),
        ([row(1, "a", 0), row(2, "b", 0)], ":1: a sentence has one root"),
        ([row(1, "a", 0), row(3, "b", 1)], ":2: expected word 2"),
        ([row(1, "a", 0), row(1, "b", 0)], ":2: expected word 2"),
        ([row(1, "a")], ":1: the head must be"),
        ([row(1, "a", 0), row("2-3", "bc"), row(2, "b", 1)], ":1: a multiword token lacks"),
        (["1 a _ _ _ _ 0 root _ _"], ":1: expected 10 columns"),
        (["# only a comment"], " holds no sentences"),
    ],
)
def test_bad_conllu_names_the_line(tmp_path, rows, message):
    with pytest.raises(InputError, match=f"bad.conllu{message}"):
        read_conllu(write(tmp_path / "bad.conllu", rows))


def test_tree_follows_escapes_and_subwords():
    tree = Tree(["R&D", "works", "!"], [2, 0, 2], ["dep"] * 4)
    links = fit_tree(tree, ["R", "￭&amp;￭", "D", "wor@@", "ks", "￭!"], Rules("en", "word+bpe"))
    assert words_and_heads(links) == [(0, 3), (0, 3), (0, 3), (3, 3), (3, 3), (5, 3), (6, 6)]


def test_space_is_a_piece_of_the_next_word():
    links = fit_tree(
        Tree(["แมว", "กิน"], [2, 0], ["dep"] * 4), ["แมว", "▁", "กิน"], Rules("th", "word")
    )
    assert words_and_heads(links) == [(0, 1), (1, 1), (1, 1), (3, 3)]


def test_words_that_share_a_piece_hang_where_the_higher_did():
    tree = Tree(["I", "ca", "n't", "go"], [4, 4, 2, 0], ["dep"] * 4)
    links = fit_tree(tree, ["I", "can't", "go"], Rules("en", "word"))
    assert words_and_heads(links) == [(0, 2), (1, 2), (2, 2), (3, 3)]


@given(
    st.text("ab&<|@▁ .'แมวกิน้ำ猫吃İ\u202f", min_size=1, max_size=30),
    st.sampled_from(["en", "th", "zh"]),
    st.sampled_from(["word", "char"]),
)
def test_any_text_gets_one_tree_over_all_its_pieces(text, lang, granularity):
    rules = Rules(lang, granularity, lowercase=True)
    pieces = rules.tokenizer.split(rules.normalize(text))
    *found, end = words_and_heads(parse_pieces(RandomTrees(), [pieces], rules)[0])
    assert end == (len(pieces), len(pieces))
    heads = dict(found)
    assert sum(word == head for word, head in heads.items()) == bool(pieces)
    numbers = {word: number for number, word in enumerate(heads, 1)}
    depths([0 if word == head else numbers[head] for word, head in heads.items()])


def test_english_is_rewritten_in_thai_order(tmp_path):
    rows = [
        ("The", "DET", 3, "det"),
        ("big", "ADJ", 3, "amod"),
        ("cat", "NOUN", 4, "nsubj"),
        ("eats", "VERB", 0, "root"),
        ("my", "PRON", 6, "nmod:poss"),
        ("fish", "NOUN", 4, "obj"),
        (".", "PUNCT", 4, "punct"),
    ]
    (sentence,) = read_conllu(write(tmp_path / "en.conllu", toys.conllu(rows)))
    tree = REWRITERS["th"](sentence, random.Random(1))
    assert (tree.words, tree.heads) == (["cat", "big", "eats", "fish", "my"], [3, 1, 0, 3, 4])


def test_attachment_matches_words_by_their_letters():
    gold = Tree(["a", "b", "c", "d"], [2, 0, 4, 2], ["nmod:poss", "root", "det", "obj"])
    found = Tree(["a", "b", "cd"], [2, 0, 2], ["nmod", "dep", "obj"])
    scores = attachment_scores([gold], [found])
    assert (scores.words, scores.uas, scores.las) == pytest.approx((400 / 7, 400 / 7, 200 / 7))
