"""A data folder's BPE codes and dictionaries: learnt from the corpus, or taken from a model."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fairseq_ext.corpus.indexed import write_dictionary
from fairseq_ext.storage import copy_into
from fairseq_ext.text.codec import Rules, TextCodec
from fairseq_ext.text.subwords import Subwords, default_merge_count, learn_merges, write_codes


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


def inherit_vocabulary(model: TextCodec, counts: Sequence[Counter[str]], folder: Path) -> None:
    copy_into(folder, [*model.source.files, *model.target.files])
