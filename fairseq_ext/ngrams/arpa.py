"""Reads and writes n-gram models as ARPA text, the format of KenLM, SRILM and Moses."""

import re
from array import array
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from fairseq_ext.errors import InputError, counted
from fairseq_ext.formats.lines import MAX_MODEL_BYTES, check_size, stream_file
from fairseq_ext.formats.output import writing_text
from fairseq_ext.ngrams.model import IMPOSSIBLE, MARKERS, Level, NgramModel
from fairseq_ext.ngrams.snapshot import read_snapshot

_COUNT = re.compile(r"ngram\s+(\d{1,2})\s*=\s*(\d{1,12})")

_Rows = Iterator[tuple[int, str]]  # with their line numbers


def write_arpa(model: NgramModel, path: Path) -> None:
    with writing_text(path) as file:
        file.writelines(f"{line}\n" for line in _lines(model))


def _lines(model: NgramModel) -> Iterator[str]:
    yield "\\data\\"
    yield from (f"ngram {n}={len(level.keys)}" for n, level in enumerate(model.levels, 1))
    ngrams = model.words
    for n, level in enumerate(model.levels, 1):
        if n > 1:
            histories, words = (part.tolist() for part in divmod(level.keys, len(model.words)))
            ngrams = [
                f"{ngrams[h]} {model.words[w]}" for h, w in zip(histories, words, strict=True)
            ]
        yield f"\n\\{n}-grams:"
        # Nine digits give a float32 back exactly.
        row = "{:.9g}\t{}\t{:.9g}" if n < len(model.levels) else "{:.9g}\t{}"
        yield from map(
            row.format,
            level.log_probabilities.tolist(),
            ngrams,
            level.backoffs.tolist(),
            strict=True,
        )
    yield "\n\\end\\"


def read_arpa(path: Path) -> NgramModel:
    if model := read_snapshot(path):
        return model
    check_size(path, MAX_MODEL_BYTES)
    stripped = (line.strip(" \t") for line in chain.from_iterable(stream_file(path)))
    rows = ((number, line) for number, line in enumerate(stripped, 1) if line)
    if not any(line == "\\data\\" for _, line in rows):
        raise InputError(f"{path} is not an ARPA language model: it has no \\data\\ line")
    sizes: list[int] = []
    for number, line in rows:
        if sizes and line == "\\1-grams:":
            break
        if not (count := _COUNT.fullmatch(line)) or int(count[1]) != len(sizes) + 1:
            heading = " or \\1-grams:" if sizes else ""
            raise InputError(f"{path}:{number}: expected `ngram {len(sizes) + 1}=COUNT`{heading}")
        sizes.append(int(count[2]))
    else:
        raise InputError(f"{path} is truncated: it has no 1-grams")

    numbers = {word: number for number, word in enumerate(MARKERS)}
    levels: list[Level] = []
    for n, size in enumerate(sizes, 1):
        heading = f"\\{n + 1}-grams:" if n < len(sizes) else "\\end\\"
        levels.append(_read_level(path, rows, size, heading, numbers, levels))
    return NgramModel(list(numbers), levels)


def _read_level(
    path: Path, rows: _Rows, size: int, heading: str, numbers: dict[str, int], below: list[Level]
) -> Level:
    """Read up to the next `heading`. Unigrams add their words to `numbers`."""
    n = len(below) + 1
    lines, tokens, values = array("q"), array("q"), array("f")
    for number, line in rows:
        if line.startswith("\\"):
            if line != heading:
                raise InputError(f"{path}:{number}: expected {heading}, going by the counts")
            break
        fields = list(filter(None, line.replace("\t", " ").split(" ")))
        try:
            (backoff,) = map(float, fields[n + 1 :] or "0")
            if len(fields) <= n or not (float(fields[0]) <= 0 and backoff <= -IMPOSSIBLE):
                raise ValueError
            if n == 1:
                numbers.setdefault(fields[1], len(numbers))
            tokens.extend(map(numbers.__getitem__, fields[1 : n + 1]))
        except ValueError:
            raise InputError(
                f"{path}:{number}: expected a log-probability of 0 or less, "
                f"{counted(n, 'word')} and perhaps a backoff"
            ) from None
        except KeyError as error:
            raise InputError(f"{path}:{number}: {error} is not among the 1-grams") from None
        values.extend((float(fields[0]), backoff))
        lines.append(number)
    else:
        raise InputError(f"{path} is truncated: it has no \\end\\ line")
    if len(lines) != size:
        found = counted(len(lines), f"{n}-gram")
        raise InputError(f"{path}:{number}: found {found}, not {size:,}")

    if n == 1:
        for marker in set(range(len(MARKERS))).difference(tokens):
            tokens.append(marker)
            values.extend((IMPOSSIBLE, 0))
    keys, *rest = np.array(tokens).reshape(-1, n).T
    for level, words in zip(below, rest, strict=True):
        histories = level.find(keys)
        if (histories < 0).any():
            raise InputError(f"{path}:{lines[histories.argmin()]}: its history is not listed")
        keys = histories * len(numbers) + words
    order = np.argsort(keys, kind="stable")
    if len(repeated := order[1:][np.diff(keys[order]) == 0]):
        raise InputError(f"{path}:{lines[repeated.min()]}: this {n}-gram is listed twice")
    probabilities, backoffs = np.array(values).clip(min=IMPOSSIBLE).reshape(-1, 2).T
    return Level(keys[order], probabilities[order], backoffs[order])
