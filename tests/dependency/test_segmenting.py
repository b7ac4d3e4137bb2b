import random

from fairseq_ext.formats.conllu import Sentence
from fairseq_ext.parsing.segmenting import LearntSegmenter, split_compounds
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.trees import Tree

THAI = Rules("th", "word")


def test_compounds_are_split_as_in_universal_dependencies():
    words = ["การศึกษา", "ความรัก", "ประเทศ", "Bangkok", "ฮฮฮฮฮ"]
    assert split_compounds(words) == ["การ", "ศึกษา", "ความ", "รัก", "ประเทศ", "Bangkok", "ฮฮฮฮฮ"]


def treebank(sentences):
    return [Sentence(Tree([], [], []), [], tokens, [], "") for tokens in sentences]


def test_a_segmenter_follows_its_treebank_against_the_dictionary():
    # This treebank splits the word for a school, and joins "eat rice".
    rng, units = random.Random(1), [["โรง", "เรียน"], ["กินข้าว"], ["ฉัน"], ["ไป"], ["แมว"], ["ที่"]]
    sentences = [[word for unit in rng.sample(units, 4) for word in unit] for _ in range(100)]
    segmenter = LearntSegmenter.learn(treebank(sentences), THAI)
    found = segmenter.words("แมวไปกินข้าวที่โรงเรียน ฉัน")
    assert found == ["แมว", "ไป", "กินข้าว", "ที่", "โรง", "เรียน", "ฉัน"]
    assert segmenter.words("") == []


def test_a_treebank_with_spaces_between_all_words_teaches_no_segmenter():
    assert LearntSegmenter.learn(treebank([["ฉัน ", "ไป ", "โรงเรียน"]] * 5), THAI) is None
