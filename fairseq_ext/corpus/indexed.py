"""A whole side of a corpus as one array of token numbers, and fairseq's files for it."""

import struct
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.storage import write_lines
from fairseq_ext.text.codec import END_OF_SENTENCE, FIRST_TOKEN, UNKNOWN

Numbers = NDArray[np.int32]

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
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        types, renumbered = _intern([token for part in parts for token in part.types])
        tables = np.split(renumbered, np.cumsum([len(part.types) for part in parts])[:-1])
        tokens = [table[part.tokens] for table, part in zip(tables, parts, strict=True)]
        return cls(types, np.concatenate(tokens), np.concatenate([part.lengths for part in parts]))

    def select(self, sentences: list[int]) -> Self:
        """The sentences with these numbers, in this order."""
        lengths = self.lengths[sentences]
        places = _ranges(_starts(self.lengths)[sentences], lengths)
        return type(self)(self.types, self.tokens[places], lengths)

    def sentences(self) -> list[list[str]]:
        tokens = map(self.types.__getitem__, self.tokens.tolist())
        return [list(islice(tokens, length)) for length in self.lengths.tolist()]

    def counts(self) -> Counter[str]:
        counts = np.bincount(self.tokens, minlength=len(self.types)).tolist()
        return +Counter(dict(zip(self.types, counts, strict=True)))

    def subdivide(self, split: Callable[[str], list[str]]) -> Self:
        """Replace each token by its pieces, calling `split` once for each type in use."""
        used, tokens = np.unique(self.tokens, return_inverse=True)
        pieces = self.of([split(self.types[number]) for number in used.tolist()])
        sizes = pieces.lengths[tokens]
        places = _ranges(_starts(pieces.lengths)[tokens], sizes)
        ends = np.concatenate([[0], np.cumsum(sizes)])[np.cumsum(self.lengths)]
        lengths = np.diff(ends, prepend=0).astype(np.int32)
        return type(self)(pieces.types, pieces.tokens[places], lengths)

    def write_dataset(self, prefix: Path, vocabulary: Iterable[str]) -> None:
        """Write `prefix.bin` and `prefix.idx`, as fairseq-preprocess would."""
        numbers = {token: number for number, token in enumerate(vocabulary, FIRST_TOKEN)}
        table = np.array([numbers.get(token, UNKNOWN) for token in self.types], "<i4")
        tokens = np.insert(table[self.tokens], np.cumsum(self.lengths), END_OF_SENTENCE)
        sizes = (self.lengths + 1).astype("<i4")
        offsets = (_starts(sizes) * tokens.itemsize).astype("<i8")
        Path(f"{prefix}.bin").write_bytes(tokens.tobytes())
        Path(f"{prefix}.idx").write_bytes(
            _INDEX_HEADER + struct.pack("<Q", len(sizes)) + sizes.tobytes() + offsets.tobytes()
        )


def read_sizes(prefix: Path) -> Numbers:
    """Each sentence's length in a dataset, counting its end-of-sentence mark."""
    content = Path(f"{prefix}.idx").read_bytes()
    (sentences,) = struct.unpack_from("<Q", content, len(_INDEX_HEADER))
    return np.frombuffer(content, "<i4", sentences, len(_INDEX_HEADER) + 8)


def write_dictionary(path: Path, vocabulary: dict[str, int]) -> None:
    write_lines(path, (f"{token} {count}" for token, count in vocabulary.items()))


def _intern(tokens: list[str]) -> tuple[list[str], Numbers]:
    numbers = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens))


def _starts(lengths: Numbers) -> NDArray[np.int64]:
    return np.cumsum(lengths, dtype=np.int64) - lengths


def _ranges(starts: NDArray[np.int64], lengths: Numbers) -> NDArray[np.int64]:
    """Each `range(start, start + length)`, joined."""
    places = np.repeat(starts - _starts(lengths), lengths)
    places += np.arange(len(places))
    return places
