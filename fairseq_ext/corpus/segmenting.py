"""The one pass over a corpus's text: it repairs, checks and cuts each line, on every core."""

import signal
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from fairseq_ext.corpus.cleaning import Keys, sentence_keys
from fairseq_ext.corpus.indexed import IndexedText
from fairseq_ext.corpus.lexicon import Bags, bags_of_stems
from fairseq_ext.corpus.repairing import repair_lines
from fairseq_ext.corpus.settings import Settings
from fairseq_ext.hardware import usable_cores
from fairseq_ext.text import defects
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.languages import Language

#: Faults for which a pair is not trained on, but stays in a validation or test set that is given.
FAULTS = ("private-use letters", "lost letters", "swapped", "wrong script")

_CHUNKS_WORTH_A_POOL = 8
_MOST_PROCESSES = 8  # Each holds a segmenter's dictionary, and one reader can't feed more.


@dataclass(frozen=True)
class Chunk:
    """Some thousand consecutive entries of one corpus."""

    corpus: int
    lines: tuple[int, ...]
    sources: tuple[str, ...]
    targets: tuple[str, ...]
    skipped: tuple[str, ...]


@dataclass(frozen=True)
class SegmentedSide:
    lines: list[str]  # normalised
    keys: Keys
    words: IndexedText
    stems: Bags | None


@dataclass(frozen=True)
class Segmented:
    corpus: int
    lines: tuple[int, ...]
    sides: list[SegmentedSide]
    faults: list[str]  # each pair's reason to be dropped, or ""
    repairs: Counter[str]


def segment(chunks: Iterable[Chunk], settings: Settings) -> Iterator[Segmented]:
    return _map_in_order(partial(_segment_chunk, settings.sides, settings.check_alignment), chunks)


def _map_in_order[Result](
    work: Callable[[Chunk], Result], chunks: Iterable[Chunk]
) -> Iterator[Result]:
    """Like `map`, on several processes if there is enough to do, and only a few chunks ahead."""
    chunks = iter(chunks)
    first = list(islice(chunks, _CHUNKS_WORTH_A_POOL))
    processes = min(usable_cores(), _MOST_PROCESSES)
    if len(first) < _CHUNKS_WORTH_A_POOL or processes == 1:
        yield from map(work, chain(first, chunks))
        return
    pool = ProcessPoolExecutor(
        processes,
        initializer=signal.signal,  # Ctrl-C is for the parent to handle.
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    pending: deque[Future[Result]] = deque()
    try:
        for chunk in chain(first, chunks):
            pending.append(pool.submit(work, chunk))
            if len(pending) > 2 * processes:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(cancel_futures=True)


def _segment_chunk(both: tuple[Rules, Rules], with_stems: bool, chunk: Chunk) -> Segmented:
    repairs: Counter[str] = Counter()
    sides = []
    for rules, raw in zip(both, (chunk.sources, chunk.targets), strict=True):
        lines = repair_lines(rules, list(raw), repairs)
        words = IndexedText.of(list(map(rules.tokenizer.split, lines)))
        stems = bags_of_stems(rules, lines, words) if with_stems else None
        sides.append(SegmentedSide(lines, sentence_keys(lines), words, stems))
    found = map(
        partial(_fault, both[0].language, both[1].language), *(s.lines for s in sides), strict=True
    )
    faults = [skipped or fault for skipped, fault in zip(chunk.skipped, found, strict=True)]
    return Segmented(chunk.corpus, chunk.lines, sides, faults, +repairs)


def _fault(first: Language, second: Language, source: str, target: str) -> str:
    if not source or not target:
        return "blank"
    if defects.is_menksoft(source, first) or defects.is_menksoft(target, second):
        return "private-use letters"
    if defects.has_lost_letters(source, first) or defects.has_lost_letters(target, second):
        return "lost letters"
    wrong_script = first.is_wrong_script(source) or second.is_wrong_script(target)
    can_tell = wrong_script or (first.common_words and second.common_words)
    if can_tell and _reads_as(second, first, source) and _reads_as(first, second, target):
        return "swapped"
    return "wrong script" if wrong_script else ""


def _reads_as(language: Language, rather_than: Language, line: str) -> bool:
    return language.likeness([line]) > rather_than.likeness([line])
