"""Turns word lists into a second phrase table, for the words that the corpus hardly has.

Its keys come from spellings, so an entry is found however its words are cut into pieces, in any
letter case, and before a suffix.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from fairseq_ext.formats.lines import read_lines
from fairseq_ext.formats.parallel import read_corpus
from fairseq_ext.hybrid.corpus import bare, numbered, pieces_of, spelling
from fairseq_ext.hybrid.phrases import PhraseTable
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.extraction import LONGEST_PHRASE
from fairseq_ext.text.codec import UNKNOWN, Rules, SideCodec, TextCodec
from fairseq_ext.text.subwords import CONTINUES

#: The columns of the table's scores.
LISTED_SCORES = ("listed", "listed rivals", "listed but familiar", "listed often")

#: A source's spelling, and its translation's pieces.
Entry = tuple[str, tuple[int, ...]]

_MOST_WORDS, _MOST_PIECES = 5, 12  # of a source that is looked up
_SHORTEST_STEM, _LONGEST_SUFFIX = 4, 5  # letters


def read_entries(path: Path, data: TextCodec, encoding: str) -> set[Entry]:
    """Read the pairs whose translation the model can spell, in few enough pieces for a phrase.

    An entry for a whole source of the data's validation or test set would give that away.
    """
    corpus = read_corpus(path, data.source.language, data.target.language, encoding)
    held_out = (read_lines(data.text_file(split, data.source)) for split in ("valid", "test"))
    barred = {"", *map(bare, chain(*held_out))}
    sources = (bare(data.source.rules.normalize(source)) for source in corpus.sources)
    targets = (numbered(data.target, data.target.encode(line)).tolist() for line in corpus.targets)
    return {
        (source, tuple(words))
        for source, words in zip(sources, targets, strict=True)
        if source not in barred and 0 < len(words) <= LONGEST_PHRASE and UNKNOWN not in words
    }


def _spans(rules: Rules, pieces: Sequence[str]) -> Iterator[tuple[int, int, str, int]]:
    """Yield each run of whole words: its start, stop and spelling, and its last word's length."""
    edges = [0, *(n for n, piece in enumerate(pieces, 1) if not piece.endswith(CONTINUES))]
    letters = [spelling(rules, piece) for piece in pieces]
    words = [bare("".join(letters[start:stop])) for start, stop in pairwise(edges)]
    for first, start in enumerate(edges[:-1]):
        text = ""
        for last in range(first, min(first + _MOST_WORDS, len(words))):
            if edges[last + 1] - start > _MOST_PIECES or not words[last]:
                break
            text += words[last]
            yield start, edges[last + 1], text, len(words[last])


def lookups(rules: Rules, pieces: Sequence[str]) -> Array:
    """Return four rows: keys to look up, and each one's start, stop and suffix length."""
    found = [
        (_key(text[: len(text) - cut]), start, stop, cut)
        for start, stop, text, last in _spans(rules, pieces)
        for cut in range(max(min(last - _SHORTEST_STEM, _LONGEST_SUFFIX), 0) + 1)
    ]
    return np.array(found, np.int64).reshape(-1, 4).T


def count_spellings(side: SideCodec, sentences: Iterable[Array]) -> Counter[str]:
    runs = (_spans(side.rules, pieces) for pieces in pieces_of(side, sentences))
    return Counter(text for own in runs for _, _, text, _ in own)


def listed_table(dictionaries: Sequence[set[Entry]], seen: Counter[str]) -> PhraseTable:
    """Score each entry by how many lists have it, and by how often its source was `seen`."""
    votes = Counter(entry for entries in dictionaries for entry in sorted(entries))
    rivals = Counter(source for source, _ in votes)
    counts = [(np.e, rivals[source], 1 + seen[source], n) for (source, _), n in votes.items()]
    scores = np.log(np.reshape(counts, (-1, len(LISTED_SCORES))))
    ends = np.cumsum([0, *(len(words) for _, words in votes)])
    return PhraseTable.of(
        np.array([_key(source) for source, _ in votes], np.int64),
        np.array([word for _, words in votes for word in words], np.int32),
        np.column_stack([ends[:-1], ends[1:]]),
        scores,
        merit=scores[:, -1],
    )[0]


def _key(spelling: str) -> int:
    return xxh3_64_intdigest(spelling.encode()) >> 1
