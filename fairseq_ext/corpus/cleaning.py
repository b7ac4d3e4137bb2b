"""Tests that find repeated, lopsided and related pairs, from a few numbers for each pair."""

from collections.abc import Iterable, Sequence

import numpy as np
import xxhash
from numpy.typing import NDArray

from fairseq_ext.corpus.indexed import Numbers
from fairseq_ext.errors import InputError, counted

Pair = tuple[str, str]
#: A 64-bit hash for each sentence. Among ten million, the chance of any clash is 1 in 370,000.
Keys = Numbers
Flags = NDArray[np.bool_]

_MOST_HELD_OUT = 1000
_ODD_MULTIPLIER = 0x2545F4914F6CDD1D


def sentence_keys(lines: Iterable[str]) -> Keys:
    digests = b"".join(xxhash.xxh3_64_digest(line.encode(errors="replace")) for line in lines)
    return np.frombuffer(digests, "<i8")


def repeats(sources: Keys, targets: Keys) -> Flags:
    """Flag each pair that also stands earlier."""
    keys = sources * _ODD_MULTIPLIER + targets
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    flags = np.zeros(len(keys), bool)
    flags[order[1:]] = keys[1:] == keys[:-1]
    return flags


def lopsided(sources: Numbers, targets: Numbers, limit: float) -> Flags:
    """Flag each pair with one side over `limit` times the length of the other.

    A side is measured against its own median, as a Chinese sentence has a third of the
    characters of its Thai translation. The added half spares short pairs, which vary most.
    """
    if not len(sources):
        return np.zeros(0, bool)
    ratios = sources / np.median(sources) + 0.5
    ratios /= targets / np.median(targets) + 0.5
    return (ratios > limit) | (ratios < 1 / limit)


def among(keys: Keys, others: Keys) -> Flags:
    """Flag each key that is one of a few `others`."""
    others = np.append(np.sort(others), np.iinfo(np.int64).max)
    return others[np.searchsorted(others, keys)] == keys


def beyond(percent: int, pairs: int, seed: int) -> Flags:
    """Flag all but a random share of the pairs. A smaller share is part of each larger one."""
    return seeded(seed).permutation(pairs) >= max(pairs * percent // 100, 1)


def seeded(seed: int) -> np.random.Generator:
    return np.random.default_rng(abs(seed))


def draw_splits(sources: Keys, targets: Keys, splits: int, seed: int) -> list[Numbers]:
    """Draw `splits` sets of 5% each, at most 1,000 pairs, that share no sentence with the rest."""
    size = min(max(len(sources) // 20, 1), _MOST_HELD_OUT)
    groups = _group_numbers(sources, targets)
    sizes = np.bincount(groups)
    if len(sizes) <= splits:
        raise InputError(
            f"{counted(len(sources), 'usable pair')}, with {counted(len(sizes), 'set')} of "
            "unrelated sentences, are too few to hold any out; add more, or give --valid and --test"
        )
    order = seeded(seed).permutation(len(sizes))
    # A group larger than a whole split is a last resort, and one group must stay for training.
    order = order[np.argsort(np.where(sizes > size, sizes, 0)[order], kind="stable")][:-1]
    drawn = [[group] for group in order[:splits]]
    totals = sizes[order[:splits]].tolist()
    for group in order[splits : 100 * _MOST_HELD_OUT]:
        smallest = totals.index(min(totals))
        if totals[smallest] == size:
            break
        if totals[smallest] + sizes[group] <= size:
            drawn[smallest].append(group)
            totals[smallest] += sizes[group]
    return [np.flatnonzero(np.isin(groups, chosen)) for chosen in drawn]


def hold_out(pairs: Sequence[Pair], splits: int, seed: int) -> list[list[int]]:
    """Do `draw_splits` for pairs that are given as text."""
    return [list(map(int, numbers)) for numbers in draw_splits(*_keys(pairs), splits, seed)]


def linked_groups(pairs: Sequence[Pair]) -> list[list[int]]:
    """Group the pairs' numbers so that two pairs with a sentence in common are together."""
    groups: dict[int, list[int]] = {}
    for number, group in enumerate(_group_numbers(*_keys(pairs))):
        groups.setdefault(group, []).append(number)
    return list(groups.values())


def _keys(pairs: Sequence[Pair]) -> tuple[Keys, Keys]:
    sources, targets = (sentence_keys(pair[side] for pair in pairs) for side in (0, 1))
    return sources, targets


def _group_numbers(sources: Keys, targets: Keys) -> Numbers:
    """Number the connected components of the graph that links pairs with a sentence in common."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = len(sources)
    keys = np.concatenate([sources, targets])
    order = np.argsort(keys).astype(np.int32)
    keys.sort()
    same = keys[1:] == keys[:-1]
    del keys
    first, second = order[:-1][same] % pairs, order[1:][same] % pairs
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(pairs, pairs))
    return connected_components(links, directed=False)[1]
