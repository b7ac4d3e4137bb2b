"""Turns a reordering table into examples for the `orientation` task."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fairseq_ext.data.phrase_examples import Examples, Layout, Phrases, SideLayout
from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import MAX_MODEL_BYTES, check_size
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.garbage import collector_paused
from fairseq_ext.phrase_based.rebuilding import OrientationCounts, most_probable
from fairseq_ext.phrase_based.rows import read_rules
from fairseq_ext.phrase_based.vectors import Vectors
from fairseq_ext.storage import writing_folder

_SHARES = 20  # of the target phrases: one is for validation and one for testing
_MOST_HELD_OUT = 10_000


def encode(sides: Sequence[Vectors], targets: list[str], sources: list[str]) -> list[Phrases]:
    """Encode the target phrases with `sides[0]`, and the source phrases with any `sides[1]`."""
    return [
        Phrases(*vectors.encode(phrases), vectors.word_vectors)
        for vectors, phrases in zip(sides, (targets, sources), strict=False)
    ]


def describe(sides: Sequence[Vectors]) -> list[SideLayout]:
    return [SideLayout(len(v.word_vectors), v.word_vectors.shape[1], v.fingerprint) for v in sides]


@collector_paused()
def write_examples(
    table: Path,
    sides: Sequence[Vectors],
    out: Path,
    phrase_table: Path | None = None,
    most: int | None = None,
    seed: int = 1,
    is_balanced: bool = True,
) -> dict[str, int]:
    """Write three splits that share no target phrase, and return their sizes.

    As in the paper, a rule is labelled with its class, and by default the classes are balanced,
    except in the test split. Given `phrase_table`, it is labelled with the share of its occurrences
    in each class, and nothing is balanced, so that the classifier's probabilities can be believed.
    """
    check_size(table, MAX_MODEL_BYTES)
    sources: list[str] = []
    targets: list[str] = []
    blocks = []
    count = OrientationCounts(phrase_table) if phrase_table else None
    for rules in read_rules(table):
        sources += rules.sources
        targets += rules.targets
        blocks.append(_shares(count(rules)) if count else most_probable(rules.values))
    if not blocks:
        raise InputError(f"{table} has no rows")
    labels = np.concatenate(blocks)

    random = np.random.default_rng(seed)
    share = np.array([zlib.crc32(target.encode()) % _SHARES for target in targets])
    splits = {"train": share > 1, "valid": share == 1, "test": share == 0}
    sizes = {}
    with writing_folder(out, "examples") as folder:
        for name, members in splits.items():
            if not members.any():
                raise InputError(f"{table} has too few target phrases to hold any out")
            rows = random.permutation(np.flatnonzero(members))
            limit = (most if name == "train" else _MOST_HELD_OUT) or labels.size
            balances = is_balanced and not count and name != "test"
            own = balance(labels[rows], limit) if balances else labels[rows[:limit]]
            # Shuffled again, as balancing leaves the common classes at the front.
            used = random.permutation(np.flatnonzero(own.any(axis=(1, 2))))
            chosen = rows[used].tolist()
            phrases = encode(sides, [targets[n] for n in chosen], [sources[n] for n in chosen])
            Examples(phrases, own[used]).save(folder, name)
            sizes[name] = len(used)
        Layout(labels.shape[-1], describe(sides)).save(folder, [v.word_vectors for v in sides])
    return sizes


def _shares(counts: Array) -> Array:
    return (counts / counts.sum(axis=-1, keepdims=True).clip(min=1e-9)).astype(np.float32)


def balance(labels: Array, most: int) -> Array:
    """In each direction, blank all but the first few labels of each class: as many as the rarest
    class that occurs has, and at most `most` in all."""
    sizes = labels.sum(axis=0, dtype=int)
    rarest = np.where(sizes > 0, sizes, len(labels)).min(axis=1, keepdims=True)
    quota = rarest.clip(max=max(most // sizes.size, 1))
    return labels * (labels.cumsum(axis=0, dtype=int) <= quota)
