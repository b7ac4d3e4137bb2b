"""Sentences as one array of token numbers, and fairseq's binary files for them."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.storage import write_lines
from fairseq_ext.text.codec import END_OF_SENTENCE, FIRST_TOKEN, UNKNOWN

Numbers = NDArray[np.integer[Any]]

#: The split for back-translations and copy examples. fairseq adds it to "train" by this name.
MADE_PAIRS = "train1"

_INDEX_HEADER = b"MMIDIDX\0\0" + struct.pack("<QB", 1, 4)  # version 1, int32 tokens


@dataclass(frozen=True)
class IndexedText:
    types: list[str]
    tokens: Numbers  # positions in `types`, sentence after sentence
    lengths: Numbers  # tokens in each sentence

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> Self:
        types, tokens = _intern(list(chain.from_iterable(sentences)))
        return cls(types, tokens, np.fromiter(map(len, sentences), np.int32))

    @classmethod
    def concatenate(cls, parts: Iterable[Self]) -> Self:
        numbers: dict[str, int] = {}
        tokens, lengths = zip(*((p.renumber(numbers), p.lengths) for p in parts), strict=True)
        return cls(list(numbers), np.concatenate(tokens), np.concatenate(lengths))

    @cached_property
    def _starts(self) -> Numbers:
        return _starts(self.lengths)

    def renumber(self, numbers: dict[str, int]) -> Numbers:
        """Return the tokens as numbered by a larger vocabulary, to which new types are added."""
        table = (numbers.setdefault(token, len(numbers)) for token in self.types)
        return np.fromiter(table, np.int32, len(self.types))[self.tokens]

    def select(self, sentences: Numbers) -> Self:
        """Return the sentences with these numbers, in this order."""
        lengths = self.lengths[sentences]
        places = np.repeat(self._starts[sentences] - _starts(lengths), lengths)
        places += np.arange(len(places))
        return type(self)(self.types, self.tokens[places], lengths)

    def sentences(self) -> list[list[str]]:
        tokens = map(self.types.__getitem__, self.tokens.tolist())
        return [list(islice(tokens, length)) for length in self.lengths.tolist()]

    def subdivide(self, spellings: Self) -> Self:
        """Replace each token by its pieces. `spellings` has those of each type, as a sentence."""
        pieces = spellings.select(self.tokens)
        return type(self)(pieces.types, pieces.tokens, self.totals(pieces.lengths))

    def totals(self, values: Numbers) -> Numbers:
        """Add up a value of each token within each sentence."""
        ends = np.concatenate([[0], np.cumsum(values)])[np.cumsum(self.lengths)]
        return np.diff(ends, prepend=0).astype(np.int32)


def write_dataset(prefix: Path, blocks: Iterable[IndexedText], vocabulary: Iterable[str]) -> None:
    """Write `prefix.bin` and `prefix.idx` as fairseq-preprocess would, a block at a time."""
    numbers = {token: number for number, token in enumerate(vocabulary, FIRST_TOKEN)}
    types, lengths = None, [np.zeros(0, np.int32)]
    with Path(f"{prefix}.bin").open("wb") as stream:
        for block in blocks:
            if block.types is not types:
                types = block.types
                table = np.array([numbers.get(token, UNKNOWN) for token in types], "<i4")
            np.insert(table[block.tokens], np.cumsum(block.lengths), END_OF_SENTENCE).tofile(stream)
            lengths.append(block.lengths.astype(np.int32))
    sizes = (np.concatenate(lengths) + 1).astype("<i4")
    with Path(f"{prefix}.idx").open("wb") as stream:
        stream.write(_INDEX_HEADER + struct.pack("<Q", len(sizes)))
        sizes.tofile(stream)
        (_starts(sizes) * sizes.itemsize).astype("<i8").tofile(stream)


def read_sizes(prefix: Path) -> NDArray[np.int32]:
    """Read each sentence's length in a dataset, counting its end-of-sentence mark."""
    content = Path(f"{prefix}.idx").read_bytes()
    (sentences,) = struct.unpack_from("<Q", content, len(_INDEX_HEADER))
    return np.frombuffer(content, "<i4", sentences, len(_INDEX_HEADER) + 8)


def read_dataset(prefix: Path) -> list[NDArray[np.int32]]:
    """Read each sentence of a dataset, without its end-of-sentence mark."""
    sentences = np.split(np.fromfile(f"{prefix}.bin", "<i4"), read_sizes(prefix).cumsum()[:-1])
    return [sentence[:-1] for sentence in sentences]


def write_dictionary(path: Path, vocabulary: dict[str, int]) -> None:
    write_lines(path, (f"{token} {count}" for token, count in vocabulary.items()))


def _intern(tokens: list[str]) -> tuple[list[str], Numbers]:
    numbers = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens))


def _starts(lengths: Numbers) -> Numbers:
    return np.cumsum(lengths, dtype=np.int64) - lengths
