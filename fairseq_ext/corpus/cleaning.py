"""Which pairs to train on and which to hold out. A pair is always kept or dropped whole."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import median

from fairseq_ext.errors import InputError

Pair = tuple[str, str]

_MOST_HELD_OUT = 1000


class Selection:
    """The numbers of the pairs still in use, and a count of why the others went."""

    def __init__(self, numbers: Iterable[int], dropped: Counter[str] | None = None) -> None:
        self.kept = list(numbers)
        self.dropped: Counter[str] = dropped or Counter()

    def drop(self, reason: str, faulty: Sequence[bool]) -> None:
        """`faulty` has an entry for every pair number."""
        kept = [number for number in self.kept if not faulty[number]]
        self.dropped += Counter({reason: len(self.kept) - len(kept)})
        self.kept = kept


def repeats(pairs: list[Pair], among: list[int]) -> list[bool]:
    """Flag each pair that stands earlier in `among` too."""
    first: dict[Pair, int] = {}
    for number in among:
        first.setdefault(pairs[number], number)
    return [first.get(pair) != number for number, pair in enumerate(pairs)]


def lopsided(pairs: list[Pair], among: list[int], limit: float) -> list[bool]:
    """Flag each pair with one side over `limit` times the length of the other.

    A side is measured against its own median, as a Chinese sentence has a third of the
    characters of its Thai translation. The added half spares short pairs, which vary most.
    """
    source_unit, target_unit = (
        median([len(pairs[number][side]) for number in among] or [1]) for side in (0, 1)
    )
    ratios = (
        (len(source) / source_unit + 0.5) / (len(target) / target_unit + 0.5)
        for source, target in pairs
    )
    return [not 1 / limit <= ratio <= limit for ratio in ratios]


def overlapping(pairs: list[Pair], held_out: list[int]) -> list[bool]:
    """Flag each pair that shares either sentence with a held-out one."""
    sources, targets = ({pairs[number][side] for number in held_out} for side in (0, 1))
    return [source in sources or target in targets for source, target in pairs]


def beyond(percent: int, pairs: list[Pair], among: list[int], seed: int) -> list[bool]:
    """Flag all but a random share of `among`. A smaller share is part of each larger one."""
    shuffled = random.Random(seed).sample(among, len(among))
    kept = set(shuffled[: max(len(among) * percent // 100, 1)])
    return [number not in kept for number in range(len(pairs))]


def hold_out(pairs: list[Pair], among: list[int], splits: int, seed: int) -> list[list[int]]:
    """Draw `splits` sets of 5% each, at most 1,000 pairs, that share no sentence with the rest."""
    size = min(max(len(among) // 20, 1), _MOST_HELD_OUT)
    groups = linked_groups(pairs, among)
    random.Random(seed).shuffle(groups)
    # A group larger than a whole split is a last resort, and one group must stay for training.
    groups.sort(key=lambda group: len(group) if len(group) > size else 0)
    if len(groups) <= splits:
        raise InputError(
            f"{len(among):,} usable pairs, with {len(groups)} sets of unrelated sentences, are too "
            "few to hold any out; add more, or give --valid and --test"
        )
    unused = iter(groups[:-1])
    drawn = [list(next(unused)) for _ in range(splits)]
    for group in unused:
        smallest = min(drawn, key=len)
        if len(smallest) + len(group) <= size:
            smallest += group
    return [sorted(numbers) for numbers in drawn]


def linked_groups(pairs: list[Pair], among: list[int]) -> list[list[int]]:
    """Pairs grouped so that two with a sentence in common are together (union-find)."""
    parent = {number: number for number in among}

    def root(number: int) -> int:
        while parent[number] != number:
            parent[number] = parent[parent[number]]
            number = parent[number]
        return number

    first_seen: dict[str, int] = {}
    for number in among:
        for sentence in pairs[number]:
            if (earlier := first_seen.setdefault(sentence, number)) != number:
                parent[root(number)] = root(earlier)
    groups = defaultdict(list)
    for number in among:
        groups[root(number)].append(number)
    return list(groups.values())
