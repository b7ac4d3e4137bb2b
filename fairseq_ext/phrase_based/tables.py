"""Writes the phrase table and the reordering tables of aligned text, as Moses does."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from fairseq_ext.errors import InputError
from fairseq_ext.formats.output import writing_text
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.corpus import Sentence
from fairseq_ext.phrase_based.extraction import LONGEST_PHRASE, Occurrences, extract, pattern_links
from fairseq_ext.phrase_based.garbage import collector_paused
from fairseq_ext.phrase_based.lexicon import Side, estimate_lexicon
from fairseq_ext.phrase_based.links import Links, format_links
from fairseq_ext.phrase_based.orientations import MODELS, SMOOTHING, table_name
from fairseq_ext.phrase_based.rows import format_default_scores, format_rows, format_values
from fairseq_ext.storage import write_lines, writing_folder

_BLOCK_ROWS = 50_000


@collector_paused()
def write_tables(
    sources: Sequence[Sentence], targets: Sequence[Sentence], links: Sequence[Links], out: Path
) -> int:
    """Write the tables to the folder `out`, and return the number of different phrase pairs."""
    with writing_folder(out, "tables") as folder:
        pairs = PhrasePairs(sources, targets, links)
        write_lines(folder / "lex.e2f", pairs.lexicons[0].lines)
        write_lines(folder / "lex.f2e", pairs.lexicons[1].lines)
        for model, counts in zip(MODELS, pairs.orientations, strict=True):
            overall = format_default_scores(smooth(counts.sum(axis=0)))
            write_lines(folder / f"default-scores.{model}", [overall])

        with ExitStack() as stack:
            names = ["phrase-table", *map(table_name, MODELS)]
            files = [stack.enter_context(writing_text(folder / name)) for name in names]
            for start in range(0, len(pairs), _BLOCK_ROWS):
                block = slice(start, start + _BLOCK_ROWS)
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
        found, places = _extract_corpus(source, target, links)
        self.lexicons = [
            estimate_lexicon(source, target, places[:, 0], places[:, 1]),
            estimate_lexicon(target, source, places[:, 1], places[:, 0]),
        ]
        f, e = source.rank(found.spans[:, 0]), target.rank(found.spans[:, 1])
        _, first, pairs, counts = np.unique(f * (e.max() + 1) + e, True, True, True)
        #: The number of each pair's source phrase, and of its target phrase.
        self.phrase_numbers = f[first], e[first]
        #: For each side, whether each word of the corpus has a link.
        self.linked = [
            np.bincount(places[:, n], minlength=len(side.tokens)) > 0
            for n, side in enumerate(self.sides)
        ]
        #: c(e), c(f) and c(f, e).
        self.counts = np.column_stack([np.bincount(e)[e[first]], np.bincount(f)[f[first]], counts])
        #: For each model: pairs × directions × classes.
        self.orientations = [
            _tally(pairs, found.labels[:, model], classes)
            for model, classes in enumerate(MODELS.values())
        ]

        patterns, kinds = np.unique(found.patterns, return_inverse=True)
        inner_links = list(map(pattern_links, patterns.tolist()))
        # Each lexical weight has its own choice of occurrence. The target's gives the links.
        chosen = [_most_frequent(pairs, _tie_ranks(inner_links, side)[kinds]) for side in (0, 1)]
        #: For each side, where in the corpus each pair's phrase starts and stops.
        self.spans = [found.spans[chosen[side], side] for side in (0, 1)]
        self._links = np.array(list(map(format_links, inner_links)), object)[kinds[chosen[1]]]

    def __len__(self) -> int:
        return len(self.counts)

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
                scores, self._links[block], counts.tolist(), strict=True
            )
        ]
        for orientations in self.orientations:
            yield format_values(smooth(orientations[block]))


def _extract_corpus(
    source: Side, target: Side, links: Sequence[Links]
) -> tuple[Occurrences, Array]:
    """Return all occurrences and links, with positions counted through the whole corpus."""
    starts = np.column_stack([source.starts, target.starts])
    parts, places = [], []
    for pairs, start, lengths in zip(links, starts, np.diff(starts, axis=0).tolist(), strict=False):
        array = np.array(pairs, np.int64).reshape(-1, 2)
        parts.append(extract(array, *lengths))
        parts[-1].spans[:] += start[:, None]
        places.append(array + start)
    found = Occurrences(*map(np.concatenate, zip(*parts, strict=True)))
    if not len(found.spans):
        raise InputError("these links give no phrase pairs")
    return found, np.concatenate(places)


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
    """Choose an occurrence of each pair with its commonest alignment, or the highest in rank."""
    _, first, counts = np.unique(pairs * (ranks.max() + 1) + ranks, True, False, True)
    ordered = first[np.lexsort([counts, pairs[first]])]
    return ordered[np.diff(pairs[ordered], append=-1) != 0]
