"""A data folder's BPE codes and dictionaries: learnt from the corpus, or taken from a model."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fairseq_ext.corpus.indexed import write_dictionary
from fairseq_ext.storage import copy_into, write_json
from fairseq_ext.text.codec import FIRST_TOKEN, Rules, TextCodec
from fairseq_ext.text.subwords import Subwords, default_merge_count, learn_merges, write_codes

#: For each side, the size of a model's dictionary and its size in this data folder.
GROWTH_FILE = "growth.json"


def learn_vocabulary(
    counts: dict[Rules, Counter[str]], merge_count: int | None, extra: Sequence[str], folder: Path
) -> None:
    """Learn one vocabulary from the word counts of one side or both. It ends with `extra`."""
    learnable = sum((counts[rules] for rules in counts if rules.uses_bpe), Counter[str]())
    merges = learn_merges(learnable, merge_count or default_merge_count(learnable.total()))

    subwords = Subwords(merges)
    piece_counts: Counter[str] = Counter()
    for rules, words in counts.items():
        for word, count in words.items():
            for piece in subwords.split(word) if rules.uses_bpe else [word]:
                piece_counts[piece] += count
    vocabulary = dict(piece_counts.most_common()) | dict.fromkeys(extra, 1)
    for rules in counts:
        write_dictionary(folder / rules.dictionary_file, vocabulary)
        if rules.uses_bpe:
            write_codes(folder / rules.codes_file, merges)


def grow_vocabulary(model: TextCodec, words: Sequence[Counter[str]], folder: Path) -> None:
    """Copy a model's vocabulary, and append the pieces that it lacks.

    `words` has the counts of the source's words and of the target's. The merges stay as they are,
    so the model cuts all that it knew as before.
    """
    sides = model.source, model.target
    copy_into(folder, [path for side in sides for path in side.files])
    new: list[Counter[str]] = [Counter(), Counter()]
    for side, counts, missing in zip(sides, words, new, strict=True):
        for word, count in counts.items():
            for piece in side.split(word):
                if piece not in side.vocabulary:
                    missing[piece] += count
    if list(model.source.vocabulary) == list(model.target.vocabulary):
        new = [new[0] + new[1]] * 2
    sizes = []
    for side, missing in zip(sides, new, strict=True):
        grown = side.vocabulary | dict(missing.most_common())
        write_dictionary(folder / side.rules.dictionary_file, grown)
        sizes.append([FIRST_TOKEN + len(side.vocabulary), FIRST_TOKEN + len(grown)])
    write_json(folder / GROWTH_FILE, sizes)
