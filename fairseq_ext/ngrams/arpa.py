"""N-gram models as ARPA text, which KenLM, SRILM and Moses read, and a snapshot that loads
without parsing."""

import re
import zlib
from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from fairseq_ext.errors import InputError, counted, loading
from fairseq_ext.formats.lines import MAX_MODEL_BYTES, check_size, stream_file
from fairseq_ext.formats.output import writing_text
from fairseq_ext.ngrams.model import MARKERS, Level, NgramModel
from fairseq_ext.storage import replacing

_COUNT = re.compile(r"ngram\s+(\d{1,2})\s*=\s*(\d{1,12})")
_IMPOSSIBLE = -100.0  # in place of -inf; KenLM gives it to <unk> in a model without one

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
            row.format, level.log_probabilities.tolist(), ngrams, level.backoffs.tolist()
        )
    yield "\n\\end\\"


def snapshot_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.npz")


def write_snapshot(model: NgramModel, path: Path) -> None:
    """Save `model` beside its ARPA file, for `read_arpa` to use while that file is unchanged."""
    words = np.frombuffer("\n".join(model.words).encode(), np.uint8)
    columns = (column for level in model.levels for column in level)
    with replacing(snapshot_of(path)) as partial, partial.open("wb") as stream:
        np.savez(stream, _checksum(path), words, *columns)


def _read_snapshot(path: Path) -> NgramModel | None:
    snapshot = snapshot_of(path)
    with suppress(InputError), loading(str(snapshot)), np.load(snapshot) as stored:
        if sum(member.file_size for member in stored.zip.infolist()) > snapshot.stat().st_size:
            return None  # Ours are not compressed, and this could unpack to any size.
        checksum, words, *columns = stored.values()
        if checksum == _checksum(path):
            levels = [Level(*columns[start : start + 3]) for start in range(0, len(columns), 3)]
            model = NgramModel(words.tobytes().decode().split("\n"), levels)
            return model if _is_sound(model) else None
    return None


def _is_sound(model: NgramModel) -> bool:
    """Whether an ARPA file could have given this. The decoder follows its keys unchecked."""
    sizes = [1, *(len(level.keys) for level in model.levels)]
    if tuple(model.words[: len(MARKERS)]) != MARKERS or sizes[1:2] != [len(model.words)]:
        return False
    return all(
        {column.shape for column in level} == {(len(level.keys),)}
        and [column.dtype for column in level] == [np.int64, np.float32, np.float32]
        and ((level.keys >= 0) & (level.keys < histories * len(model.words))).all()
        and (np.diff(level.keys) > 0).all()
        and (np.abs(level[1:]) <= -_IMPOSSIBLE).all()
        for histories, level in zip(sizes, model.levels, strict=False)
    )


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def read_arpa(path: Path) -> NgramModel:
    if model := _read_snapshot(path):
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
            if len(fields) <= n or not (float(fields[0]) <= 0 and backoff <= -_IMPOSSIBLE):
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
            values.extend((_IMPOSSIBLE, 0))
    keys, *rest = np.array(tokens).reshape(-1, n).T
    for level, words in zip(below, rest, strict=True):
        histories = level.find(keys)
        if (histories < 0).any():
            raise InputError(f"{path}:{lines[histories.argmin()]}: its history is not listed")
        keys = histories * len(numbers) + words
    order = np.argsort(keys, kind="stable")
    if len(repeated := order[1:][np.diff(keys[order]) == 0]):
        raise InputError(f"{path}:{lines[repeated.min()]}: this {n}-gram is listed twice")
    probabilities, backoffs = np.array(values).clip(min=_IMPOSSIBLE).reshape(-1, 2).T
    return Level(keys[order], probabilities[order], backoffs[order])
