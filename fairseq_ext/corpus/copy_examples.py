"""Training pairs in which stand-ins replace some words and their translations."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from fairseq_ext.alignment.words import ibm1_table
from fairseq_ext.text.codec import STAND_INS, TextCodec
from fairseq_ext.text.sentences import has_words
from fairseq_ext.text.subwords import CONTINUES

Example = tuple[list[str], list[str]]  # the pieces of both sides

_PAIRS_TO_ALIGN = 20_000
_SHARE_OF_PAIRS, _FEWEST = 0.05, 600
_LEAST_PROBABILITY = 0.3  # that each of two words is the other's translation
# A word in so many of the sentences, and so often, is taken for a function word.
_FUNCTION_WORD_SHARE, _FUNCTION_WORD_COUNT = 0.02, 150
_REPLACED_WORDS = (1, 1, 1, 2, 2, 3, 6)
_TRAILING_SHARE = 0.1  # of examples end in a stand-in, as a line does in an emoji


def copy_examples(codec: TextCodec, pairs: Sequence[tuple[str, str]], seed: int) -> list[Example]:
    wanted = min(max(round(_SHARE_OF_PAIRS * len(pairs)), _FEWEST), len(pairs) // 4)
    rng = random.Random(seed)
    return list(
        islice(_examples(codec, rng.sample(pairs, min(len(pairs), _PAIRS_TO_ALIGN)), rng), wanted)
    )


def _examples(
    codec: TextCodec, pairs: list[tuple[str, str]], rng: random.Random
) -> Iterator[Example]:
    sources = [codec.source.rules.words(source) for source, _ in pairs]
    targets = [codec.target.rules.words(target) for _, target in pairs]
    lexicon = _lexicon(sources, targets)
    for (source, target), words, translations in zip(pairs, sources, targets, strict=True):
        links = [(word, word if word in translations else lexicon.get(word)) for word in words]
        usable = [
            (word, other) for word, other in links if other in translations and has_words(word)
        ]
        rng.shuffle(usable)
        shown, wanted = codec.source.encode(source), codec.target.encode(target)
        stand_ins = rng.sample(STAND_INS, len(STAND_INS))
        for word, other in usable[: rng.choice(_REPLACED_WORDS)]:
            here = _only_place(codec.source.encode(word), shown)
            there = _only_place(codec.target.encode(other or ""), wanted)
            if here and there:
                shown[here] = wanted[there] = [stand_ins.pop()]
        if rng.random() < _TRAILING_SHARE:
            shown.append(stand_ins.pop())
            wanted.append(shown[-1])
        if len(stand_ins) < len(STAND_INS):
            yield shown, wanted


def _lexicon(sources: list[list[str]], targets: list[list[str]]) -> dict[str, str]:
    """The translation of each name or content word that has a clear one."""
    forward, backward = ibm1_table(sources, targets), ibm1_table(targets, sources)
    counts = Counter(word for words in sources for word in words)
    most = max(_FUNCTION_WORD_SHARE * len(sources), _FUNCTION_WORD_COUNT)
    return {
        word: other
        for word, translations in forward.items()
        if counts[word] > 1 and (counts[word] <= most or (word.istitle() and len(word) > 2))
        for other, probability in sorted(translations.items(), key=lambda item: item[1])
        if min(probability, backward.get(other, {}).get(word, 0)) >= _LEAST_PROBABILITY
    }


def _only_place(word: list[str], pieces: list[str]) -> slice | None:
    places = [
        slice(start, start + len(word))
        for start in range(len(pieces))
        if pieces[start : start + len(word)] == word
        and not (start and pieces[start - 1].endswith(CONTINUES))
    ]
    return places[0] if len(places) == 1 else None
