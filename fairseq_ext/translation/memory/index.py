"""Finds, among a million lines, the few that are worth comparing with a given line.

Each index is one sorted array of 64-bit integers: a hash of a line in the high bits, and the
line's number in the low ones. Both only propose candidates, which the caller then checks.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.text.languages import Language

_NUMBER_BITS = 27
_NUMBER_MASK = np.uint64((1 << _NUMBER_BITS) - 1)
_BLOCK = 512  # lines hashed at once, so that their arrays stay in the processor's cache
#: Covers every placeholder, and more. It is far faster than `find_spans`.
_VARIABLE = re.compile(r"[%${](?:(?<=\{)[^{}\0]{0,80}\}|[!-~]*)")


def _blocks(lines: Sequence[str]) -> Iterator[Sequence[str]]:
    return (lines[start : start + _BLOCK] for start in range(0, len(lines), _BLOCK))


def _joined(lines: Sequence[str]) -> str:
    """Put a NUL before each line."""
    text = "\0" + "\0".join(lines)
    if text.count("\0") == len(lines):
        return text
    return _joined([line.replace("\0", "") for line in lines])


def _code_units(text: str) -> tuple[NDArray[np.uint16], NDArray[np.intp]]:
    """Give the UTF-16 of joined lines, and where each line starts."""
    units = np.frombuffer(text.encode("utf-16-le", "surrogatepass"), np.uint16)
    return units, np.flatnonzero(units == 0)


@cache
def _random_numbers() -> NDArray[np.uint64]:
    return np.random.default_rng(0).integers(0, 1 << 64, 1 << 16, np.uint64)


class SameLetters:
    """Finds lines with the same letters, whatever their numbers, placeholders and spacing."""

    def __init__(self, lines: Sequence[str], numbers: NDArray[np.uint64], language: Language):
        # A line's hash is the sum of its letters' weights. Spellings of one letter weigh the same.
        random = _random_numbers() & ~_NUMBER_MASK
        characters = "".join(map(chr, range(1 << 16)))
        self._weights = np.zeros_like(random)
        for unit, character in enumerate(characters):
            if character.isalpha():
                self._weights[unit] = random[unit]
        for unit, character in enumerate(characters):
            if not unicodedata.is_normalized("NFKD", character):
                parts = unicodedata.normalize("NFKD", language.repair(character))
                letters = [ord(part) & 0xFFFF for part in parts if part.isalpha()]
                self._weights[unit] = random[letters].sum()
        hashes = [self._hash(block) for block in _blocks(lines)]
        self._keys = np.sort(np.concatenate([np.zeros(0, np.uint64), *hashes]) | numbers)
        self._added: dict[int, list[int]] = {}

    def _hash(self, lines: Sequence[str]) -> NDArray[np.uint64]:
        units, starts = _code_units(_VARIABLE.sub("", _joined(lines)))
        return np.add.reduceat(self._weights.take(units), starts)

    def add(self, line: str, number: int) -> None:
        self._added.setdefault(int(self._hash([line])[0]), []).append(number)

    def find(self, line: str, most: int) -> list[int]:
        """List the numbers of the latest such lines."""
        key = self._hash([line])[0]
        end = self._keys.searchsorted(key | _NUMBER_MASK, "right")
        offsets = (found - int(key) for found in self._keys[max(end - most, 0) : end].tolist())
        numbers = [offset for offset in offsets if offset >= 0]
        return (numbers + self._added.get(int(key), [])[-most:])[-most:]


class SimilarLines:
    """Finds lines that share many character n-grams with a line: an LSH forest of MinHashes.

    Two lines have the same MinHash as often as they share an n-gram. Each tree sorts the lines by
    three MinHashes, so a line's neighbours in a tree agree with it on as many as any line does.
    """

    _TREES, _TREE_BITS, _HASH_BITS = 16, 4, 11
    _NEIGHBOURS = np.arange(-3, 3)

    def __init__(self, lines: Sequence[str], numbers: NDArray[np.uint64], language: Language):
        self._order = 2 if "Han" in language.scripts else 3
        self._multipliers = _random_numbers()[: 2 * self._TREES].astype(np.uint32) | 1
        keys = np.empty((self._TREES, len(lines)), np.uint64)
        for index, block in enumerate(_blocks(lines)):
            keys[:, index * _BLOCK : (index + 1) * _BLOCK] = self._hash(block)
        keys |= numbers
        keys.sort()
        self._keys = keys.ravel()

    def _hash(self, lines: Sequence[str]) -> NDArray[np.uint64]:
        """Give each line's key in each tree: (trees, lines)."""
        units, starts = _code_units(_joined(lines).lower())
        letters = _random_numbers().take(units).astype(np.uint32)
        grams = letters.copy()
        inside = units != 0
        for back in range(1, self._order):  # An n-gram never reaches into the line before.
            grams[back:] += letters[:-back] * inside[back:] * np.uint32(2 * back + 1)
            inside[back:] &= units[:-back] != 0
        grams ^= grams >> 15
        grams[starts] = grams[np.minimum(starts + 1, len(grams) - 1)]
        least = np.array([np.minimum.reduceat(grams * each, starts) for each in self._multipliers])
        hashes = (least * np.uint32(0x9E3779B1) >> 32 - self._HASH_BITS).astype(np.uint64)
        first, second = hashes[: self._TREES], hashes[self._TREES :]
        keys = np.arange(self._TREES, dtype=np.uint64)[:, None]
        for part in (first, second, np.roll(second, 1, axis=0)):
            keys = keys << self._HASH_BITS | part
        return keys << np.uint64(64 - self._TREE_BITS - 3 * self._HASH_BITS)

    def find(self, lines: Sequence[str]) -> Iterator[list[int]]:
        """For each line, list the numbers of its neighbours. Some may be listed twice."""
        for block in _blocks(lines):
            places = self._keys.searchsorted(self._hash(block).T)[:, :, None] + self._NEIGHBOURS
            found = self._keys.take(places, mode="clip") & _NUMBER_MASK
            yield from found.reshape(len(block), -1).tolist()
