"""CoNLL-U, the format of Universal Dependencies treebanks and of most parsers' output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.text.trees import Tree, depths, merge_words

MOST_WORDS = 1000  # of a sentence to be parsed, which takes their square in memory
_ID = re.compile(r"([0-9]{1,6})(?:([-.])([0-9]{1,6}))?")


@dataclass(frozen=True)
class Sentence:
    #: Over syntactic words, such as German `zu` and `dem`.
    tree: Tree
    tags: list[str]  # universal parts of speech
    #: As they are written, such as `zum`, each with the space that follows it.
    tokens: list[str]
    token_of_word: list[int]
    place: str  # file and line

    @property
    def text(self) -> str:
        return "".join(self.tokens).rstrip(" ")

    @property
    def written_tree(self) -> Tree:
        words = [token.rstrip(" ") for token in self.tokens]
        return Tree(words, *merge_words(self.tree, self.token_of_word))


def read_conllu(
    path: Path, encoding: str = "utf-8", most_words: float = MOST_WORDS
) -> list[Sentence]:
    rows = (row for row in enumerate(read_lines(path, encoding), 1) if not row[1].startswith("#"))
    sentences = [
        _read_sentence(path, list(block))
        for is_blank, block in groupby(rows, lambda row: not row[1].strip())
        if not is_blank
    ]
    if not sentences:
        raise InputError(f"{path} holds no sentences")
    for sentence in sentences:
        if len(sentence.tags) > most_words:
            raise InputError(f"{sentence.place}: the sentence has over {most_words:,} words")
    return sentences


def conllu_lines(tree: Tree, text: str) -> Iterator[str]:
    """One sentence, whose words stand in `text` in order, and the blank line after it."""
    yield f"# text = {text}"
    end = 0
    for number, (word, head, label) in enumerate(
        zip(tree.words, tree.heads, tree.labels, strict=True), 1
    ):
        end = text.find(word, end) + len(word)
        other = "SpaceAfter=No" if text[end : end + 1].strip() else "_"
        yield f"{number}\t{word}\t_\t_\t_\t_\t{head}\t{label}\t_\t{other}"
    yield ""


def _read_sentence(path: Path, rows: list[tuple[int, str]]) -> Sentence:
    tree = Tree([], [], [])
    sentence = Sentence(tree, [], [], [], f"{path}:{rows[0][0]}")
    in_range_until = 0
    for number, line in rows:
        columns = line.rstrip("\t ").split("\t")
        if len(columns) != 10:
            raise InputError(
                f"{path}:{number}: expected 10 columns with tabs between, found {len(columns)}"
            )
        name, form, _, tag, _, _, head, label, _, other = columns
        parts = _ID.fullmatch(name.strip())
        if parts and parts[2] == ".":  # An empty node is not in the basic tree.
            continue
        word = len(tree.words) + 1
        if not parts or int(parts[1]) != word:
            raise InputError(f"{path}:{number}: expected word {word}, not {name!r}")
        if not form.strip():
            raise InputError(f"{path}:{number}: the word is blank")
        if word > in_range_until:
            sentence.tokens.append(form if "spaceafter=no" in other.lower() else f"{form} ")
        if parts[2]:
            if word <= in_range_until or int(parts[3]) < word:
                raise InputError(f"{path}:{number}: the range {name} overlaps another or is empty")
            in_range_until = int(parts[3])
            continue
        if not re.fullmatch("[0-9]{1,6}", head := head.strip()):
            raise InputError(f"{path}:{number}: the head must be a word's number, not {head!r}")
        tree.words.append(form)
        tree.heads.append(int(head))
        tree.labels.append(label.lower())
        sentence.tags.append(tag.upper())
        sentence.token_of_word.append(len(sentence.tokens) - 1)

    try:
        if in_range_until > len(tree.words):
            raise ValueError("a multiword token lacks some of its words")
        depths(tree.heads)
        if tree.heads.count(0) != 1:
            raise ValueError(f"a sentence has one root, but this has {tree.heads.count(0)}")
    except ValueError as error:
        raise InputError(f"{sentence.place}: {error}") from None
    return sentence
