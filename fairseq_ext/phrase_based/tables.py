"""Writes the phrase table and the reordering tables of aligned text, as Moses does."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import batched
from pathlib import Path

import numpy as np

from fairseq_ext.errors import InputError
from fairseq_ext.formats.output import writing_text
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.corpus import Sentence
from fairseq_ext.phrase_based.extraction import LONGEST_PHRASE, Occurrences, extract, pattern_links
from fairseq_ext.phrase_based.garbage import collector_paused
from fairseq_ext.phrase_based.lexicon import Side, estimate_lexicon, joint_ranks
from fairseq_ext.phrase_based.links import Links, format_links
from fairseq_ext.phrase_based.orientations import MODELS, SMOOTHING, table_name
from fairseq_ext.phrase_based.rows import format_default_scores, format_rows, format_values
from fairseq_ext.storage import write_lines, writing_folder

_BLOCK_ROWS = 50_000
_SENTENCES_AT_ONCE = 10_000


@collector_paused()
def write_tables(
    sources: Sequence[Sentence], targets: Sequence[Sentence], links: Sequence[Links], out: Path
) -> int:
    """Write the tables to the folder `out`, and return the number of different phrase pairs."""
    with writing_folder(out, "tables") as folder:
        pairs = PhrasePairs(sources, targets, links)
        write_lines(folder / "lex.e2f", pairs.lexicons[0].lines)
        write_lines(folder / "lex.f2e", pairs.lexicons[1].lines)
        for model, counts in zip(MODELS, pairs.overall_orientations(), strict=True):
            overall = format_default_scores(smooth(counts))
            write_lines(folder / f"default-scores.{model}", [overall])

        with ExitStack() as stack:
            names = ["phrase-table", *map(table_name, MODELS)]
            files = [stack.enter_context(writing_text(folder / name)) for name in names]
            for block in pairs.blocks():
                phrases = pairs.phrases(block)
                for file, fields in zip(files, pairs.fields(block), strict=True):
                    file.write(format_rows(*phrases, fields))
    return len(pairs)


class PhrasePairs:
    """The different phrase pairs of a corpus, in the order of their rows, with their counts."""

    def __init__(
        self, sources: Sequence[Sentence], targets: Sequence[Sentence], links: Sequence[Links]
    ) -> None:
        source, target = self.sides = Side(sources), Side(targets)
        (spans, labels, patterns), places = _extract_corpus(source, target, links)
        self.lexicons = [
            estimate_lexicon(source, target, places[:, 0], places[:, 1]),
            estimate_lexicon(target, source, places[:, 1], places[:, 0]),
        ]
        #: For each side, whether each word of the corpus has a link.
        self.linked = [
            np.bincount(places[:, n], minlength=len(side.tokens)) > 0
            for n, side in enumerate(self.sides)
        ]
        distinct = np.unique(patterns)
        kinds = distinct.searchsorted(patterns).astype(np.int32)
        del patterns, places

        f, e = source.rank(spans[:, 0]), target.rank(spans[:, 1])
        pairs = joint_ranks(f, e)
        # The occurrences of pair n are those of `order` from `starts[n]`.
        order = pairs.argsort(kind="stable").astype(np.int32)
        self._starts = np.append(0, _count(pairs).cumsum()).astype(np.int32)
        self._labels, first = labels[order], order[self._starts[:-1]]
        #: The number of each pair's source phrase, and of its target phrase.
        self.phrase_numbers = f[first], e[first]
        #: c(e), c(f) and c(f, e).
        self.counts = np.column_stack(
            [_count(e)[e[first]], _count(f)[f[first]], np.diff(self._starts)]
        )
        del f, e, pairs, labels, first

        # Each lexical weight has its own choice of occurrence. The target's gives the links.
        inner_links = list(map(pattern_links, distinct.tolist()))
        chosen = [self._choose(order, kinds, _tie_ranks(inner_links, side)) for side in (0, 1)]
        #: For each side, where in the corpus each pair's phrase starts and stops.
        self.spans = [spans[chosen[side], side] for side in (0, 1)]
        self._kinds = kinds[chosen[1]]
        self._links = np.array(list(map(format_links, inner_links)), object)

    def __len__(self) -> int:
        return len(self.counts)

    def blocks(self) -> Iterator[slice]:
        """Yield all the pairs, a few at a time."""
        for start in range(0, len(self), _BLOCK_ROWS):
            yield slice(start, min(start + _BLOCK_ROWS, len(self)))

    def orientations(self, model: int, block: slice) -> Array:
        """Count the orientations under one of `MODELS`, as `pairs × directions × classes`."""
        owners, occurrences = self._occurrences(block)
        return _tally(owners, self._labels[occurrences, model], list(MODELS.values())[model])

    def overall_orientations(self) -> Iterator[Array]:
        """Yield `directions × classes` for each model, over the whole corpus."""
        for model in range(len(MODELS)):
            yield np.sum([self.orientations(model, b).sum(axis=0) for b in self.blocks()], axis=0)

    def phrases(self, block: slice) -> tuple[list[str], list[str]]:
        source, target = self.sides
        return source.phrases(self.spans[0][block]), target.phrases(self.spans[1][block])

    def fields(self, block: slice) -> Iterator[list[str]]:
        """Yield what follows the phrases in the phrase table, and then in each reordering table."""
        counts = self.counts[block]
        given_e, given_f = (counts[:, 2:] / counts[:, :2]).T
        lex_f, lex_e = (self.lexicons[side].weights(self.spans[side][block]) for side in (0, 1))
        # Moses prints these from single precision, which can decide the sixth digit.
        scores = format_values(np.stack([given_e, lex_f, given_f, lex_e], 1, dtype=np.float32))
        yield [
            f"{values} ||| {links} ||| {e} {f} {both} ||| |||"
            for values, links, (e, f, both) in zip(
                scores, self._links[self._kinds[block]], counts.tolist(), strict=True
            )
        ]
        for model in range(len(MODELS)):
            yield format_values(smooth(self.orientations(model, block)))

    def _occurrences(self, block: slice) -> tuple[Array, slice]:
        """Find a block's occurrences. Returns the pair of each, counted within the block."""
        starts = self._starts[block.start : block.stop + 1]
        return np.arange(len(starts) - 1).repeat(np.diff(starts)), slice(starts[0], starts[-1])

    def _choose(self, order: Array, kinds: Array, ranks: Array) -> Array:
        """Choose an occurrence of each pair with its commonest alignment, or the highest rank."""
        chosen = []
        for owners, occurrences in map(self._occurrences, self.blocks()):
            numbers = order[occurrences]
            chosen.append(numbers[_most_frequent(owners, ranks[kinds[numbers]])])
        return np.concatenate(chosen)


def _extract_corpus(
    source: Side, target: Side, links: Sequence[Links]
) -> tuple[Occurrences, Array]:
    """Return all occurrences and links, with positions counted through the whole corpus."""
    starts = np.column_stack([source.starts, target.starts])

    def of_sentence(number: int) -> tuple[Array, ...]:
        pairs = np.array(links[number], np.int64).reshape(-1, 2)
        spans, labels, patterns = extract(pairs, *(starts[number + 1] - starts[number]).tolist())
        spans += starts[number][:, None]
        return spans, labels, patterns, pairs + starts[number]

    # The system takes back the memory of large arrays, but not of a corpus's many small ones.
    groups = batched(range(len(links)), _SENTENCES_AT_ONCE, strict=False)
    *found, places = _joined(_joined(map(of_sentence, group)) for group in groups)
    if not len(found[0]):
        raise InputError("these links give no phrase pairs")
    return Occurrences(*found), places


def _joined(rows: Iterable[Sequence[Array]]) -> list[Array]:
    """Concatenate each column, and free its parts before the next."""
    columns = list(zip(*rows, strict=True))
    return [np.concatenate(columns.pop(0)) for _ in range(len(columns))]


def _count(numbers: Array) -> Array:
    return np.bincount(numbers).astype(np.int32)


def _tally(pairs: Array, labels: Array, classes: int) -> Array:
    counts = np.empty((pairs.max() + 1, 2, classes), np.int32)
    for direction, label in np.ndindex(2, classes):
        members = pairs[labels[:, direction] == label]
        counts[:, direction, label] = np.bincount(members, minlength=len(counts))
    return counts


def smooth(counts: Array) -> Array:
    return (counts + SMOOTHING) / (counts + SMOOTHING).sum(axis=-1, keepdims=True)


def _tie_ranks(patterns: list[Links], side: int) -> Array:
    """Rank alignments as Moses does in a tie: as lists of the links of each word of `side`."""

    def by_word(links: Links) -> list[list[int]]:
        words: list[list[int]] = [[] for _ in range(LONGEST_PHRASE)]
        for link in links:
            words[link[side]].append(link[1 - side])
        return words

    return np.argsort(sorted(range(len(patterns)), key=lambda number: by_word(patterns[number])))


def _most_frequent(pairs: Array, ranks: Array) -> Array:
    """Find for each of `pairs` a place of its commonest rank, or in a tie of the highest."""
    _, first, counts = np.unique(pairs * (ranks.max() + 1) + ranks, True, False, True)
    ordered = first[np.lexsort([counts, pairs[first]])]
    return ordered[np.diff(pairs[ordered], append=-1) != 0]
