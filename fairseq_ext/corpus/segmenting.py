"""The one pass over a corpus's text: normalise, check the script and cut, on every core."""

import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

from tqdm import tqdm

from fairseq_ext.corpus.indexed import IndexedText
from fairseq_ext.hardware import usable_cores
from fairseq_ext.text.codec import Rules

_CHUNK_LINES = 5000
_LINES_WORTH_A_PROCESS = 25_000


@dataclass(frozen=True)
class SegmentedSide:
    lines: list[str]  # normalised
    wrong_script: list[bool]
    words: IndexedText


def segment_side(rules: Rules, lines: list[str]) -> SegmentedSide:
    parts = []
    with tqdm(
        desc=f"segmenting {rules.lang}", total=len(lines), unit=" lines", leave=False, disable=None
    ) as progress:
        for part in _segment_chunks(rules, lines):
            parts.append(part)
            progress.update(len(part.lines))
    return SegmentedSide(
        [line for part in parts for line in part.lines],
        [flag for part in parts for flag in part.wrong_script],
        IndexedText.concatenate([part.words for part in parts]),
    )


def _segment_chunks(rules: Rules, lines: list[str]) -> Iterator[SegmentedSide]:
    chunks = (lines[start : start + _CHUNK_LINES] for start in range(0, len(lines), _CHUNK_LINES))
    wanted = len(lines) // _LINES_WORTH_A_PROCESS
    if wanted < 2:
        yield from map(partial(_segment_chunk, rules), chunks)
        return
    pool = ProcessPoolExecutor(
        min(wanted, usable_cores()),
        initializer=signal.signal,  # Ctrl-C is for the parent to handle.
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    try:
        yield from pool.map(partial(_segment_chunk, rules), chunks)
    finally:
        pool.shutdown(cancel_futures=True)


def _segment_chunk(rules: Rules, lines: list[str]) -> SegmentedSide:
    normalised = list(map(rules.normalize, lines))
    return SegmentedSide(
        normalised,
        list(map(rules.language.is_wrong_script, normalised)),
        IndexedText.of(list(map(rules.tokenizer.split, normalised))),
    )
