"""Decides which pairs go into which split of a data folder, and remembers why the others went."""

from collections import Counter

import numpy as np

from fairseq_ext.corpus import cleaning
from fairseq_ext.corpus.cleaning import Flags
from fairseq_ext.corpus.correspondence import find_mismatches
from fairseq_ext.corpus.indexed import Numbers
from fairseq_ext.corpus.segmenting import FAULTS
from fairseq_ext.corpus.settings import SPLITS, Settings
from fairseq_ext.corpus.spool import SpooledCorpus
from fairseq_ext.errors import InputError

#: Fewer training pairs than this, for a trained model, are corrections: all are kept.
HANDFUL = 200
BEYOND_PERCENT = "beyond --percent"

_SHORTEST_COPY = 3  # stems; a name or a term may rightly be the same in both languages


class Selection:
    """The sorted numbers of the pairs in each split. A pair is always kept or dropped whole."""

    def __init__(self, corpus: SpooledCorpus) -> None:
        self.kept = corpus.splits()
        self.dropped: dict[str, Counter[str]] = {split: Counter() for split in self.kept}
        #: For each pair, the place in `reasons` of why it was dropped, or 0.
        self.fates = np.zeros(len(corpus.faults), np.uint8)
        self.reasons = [""]
        self.is_handful = False

    def numbers(self, *splits: str) -> Numbers:
        """Return the sorted numbers of the pairs in any of these splits."""
        chosen = np.zeros(len(self.fates), bool)
        for split in splits:
            chosen[self.kept.get(split, [])] = True
        return np.flatnonzero(chosen).astype(np.int32)

    def drop(self, split: str, reason: str, faulty: Flags) -> None:
        """Drop pairs from a split. `faulty` has a flag for each pair that it still has."""
        if faulty.any():
            self.reasons += [] if reason in self.reasons else [reason]
            self.fates[self.kept[split][faulty]] = self.reasons.index(reason)
            self.dropped[split][reason] += int(faulty.sum())
            self.kept[split] = self.kept[split][~faulty]

    def require_pairs(self, split: str) -> None:
        if not len(self.kept[split]):
            reasons = ", ".join(f"{n:,} {reason}" for reason, n in self.dropped[split].items())
            raise InputError(f"no {split} pairs are left after dropping: {reasons}")


def select_pairs(corpus: SpooledCorpus, settings: Settings) -> Selection:
    """Filter the training pairs, and draw the splits that were not given.

    Given splits lose only what is not a pair at all, so that scores on them are comparable.
    """
    selection = Selection(corpus)
    kept = selection.kept
    missing = [split for split in SPLITS if not len(kept[split])]
    for split in kept:
        _drop_faults(corpus, selection, split, set(corpus.reasons) - {"", *FAULTS})
    keys = [side["key"] for side in corpus.sides]

    if settings.fine_tuning and len(kept["train"]) < HANDFUL:
        selection.is_handful = True
        selection.drop("train", "duplicate", cleaning.repeats(*(k[kept["train"]] for k in keys)))
        selection.require_pairs("train")
        kept |= dict.fromkeys(missing, kept["train"])
    else:
        _filter(corpus, selection, "train", settings)
        selection.require_pairs("train")
        if missing:
            train = kept["train"]
            drawn = cleaning.draw_splits(
                keys[0][train], keys[1][train], len(missing), settings.seed
            )
            kept |= {split: train[places] for split, places in zip(missing, drawn, strict=True)}
            kept["train"] = np.delete(train, np.concatenate(drawn))
    if "synthetic" in kept:
        _filter(corpus, selection, "synthetic", settings)
    if settings.percent < 100:
        surplus = cleaning.beyond(settings.percent, len(kept["train"]), settings.seed)
        selection.drop("train", BEYOND_PERCENT, surplus)
    return selection


def _drop_faults(corpus: SpooledCorpus, selection: Selection, split: str, faults: set[str]) -> None:
    for reason, number in corpus.reasons.items():
        if reason in faults:
            selection.drop(split, reason, corpus.faults[selection.kept[split]] == number)


def _filter(corpus: SpooledCorpus, selection: Selection, split: str, settings: Settings) -> None:
    def both(measure: str, numbers: Numbers | None = None) -> tuple[Numbers, Numbers]:
        numbers = selection.kept[split] if numbers is None else numbers
        return corpus.sides[0][measure][numbers], corpus.sides[1][measure][numbers]

    _drop_faults(corpus, selection, split, set(FAULTS))
    is_checked = settings.check_alignment and split == "train"
    if is_checked:
        copies = np.equal(*both("key")) & (both("stems")[0] >= _SHORTEST_COPY)
        selection.drop(split, "untranslated", copies)
    trained_on = selection.numbers("train", split)
    earlier = len(trained_on) - len(selection.kept[split])
    selection.drop(split, "duplicate", cleaning.repeats(*both("key", trained_on))[earlier:])
    del trained_on
    if is_checked:
        mismatches = find_mismatches(corpus, selection.kept[split], selection.numbers(*SPLITS[1:]))
        selection.drop(split, "not a translation", mismatches)
    selection.drop(split, "too long", np.maximum(*both("words")) > settings.max_length)
    selection.drop(
        split, "bad length ratio", cleaning.lopsided(*both("characters"), settings.max_ratio)
    )
    held_out = both("key", selection.numbers("valid", "test"))
    overlaps = np.logical_or(*map(cleaning.among, both("key"), held_out, strict=True))
    selection.drop(split, "also in valid or test", overlaps)
