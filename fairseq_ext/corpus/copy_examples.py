"""Makes the training pairs that teach a model to carry stand-ins over (Luong et al., 2015)."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from fairseq_ext.alignment.words import ibm1_table
from fairseq_ext.text.codec import STAND_IN_OF, STAND_INS, SideCodec, TextCodec
from fairseq_ext.text.placeholders import PLACEHOLDERS
from fairseq_ext.text.sentences import has_words
from fairseq_ext.text.spans import Span, find_spans
from fairseq_ext.text.subwords import CONTINUES

Example = tuple[list[str], list[str]]  # the pieces of both sides

_PAIRS_TO_ALIGN = 20_000
_SHARE_OF_PAIRS, _FEWEST = 0.05, 600
_LEAST_PROBABILITY = 0.3  # that each of two words is the other's translation
# A word in so many of the sentences, and so often, is taken for a function word.
_FUNCTION_WORD_SHARE, _FUNCTION_WORD_COUNT = 0.02, 150
_REPLACED_WORDS = (1, 1, 1, 2, 2, 3, 6)


def copy_examples(codec: TextCodec, pairs: Sequence[tuple[str, str]], seed: int) -> list[Example]:
    """Hide the protected spans of the pairs that have some, and ordinary words in others."""
    wanted = min(max(round(_SHARE_OF_PAIRS * len(pairs)), _FEWEST), len(pairs) // 4)
    rng = random.Random(seed)
    some = rng.sample(pairs, min(len(pairs), _PAIRS_TO_ALIGN))
    return [
        *islice(_with_words_hidden(codec, some, rng), wanted),
        *_with_spans_hidden(codec, pairs),
    ]


def _with_spans_hidden(codec: TextCodec, pairs: Sequence[tuple[str, str]]) -> Iterator[Example]:
    """Hide each span that stands on both sides, as `translate` will hide it in a source."""
    for source, target in pairs:
        found = {span: source[span.start : span.end] for span in find_spans(source)}
        unmatched = find_spans(target) if found else []
        matches: list[tuple[Span, Span]] = []
        for span, text in list(found.items())[: len(STAND_INS)]:
            twins = (other for other in unmatched if target[other.start : other.end] == text)
            if twin := next(twins, None):
                unmatched.remove(twin)
                matches.append((span, twin))
        if matches:
            here, there = zip(*matches, strict=True)
            yield _pieces(codec.source, source, here), _pieces(codec.target, target, there)


def _pieces(side: SideCodec, text: str, spans: Sequence[Span]) -> list[str]:
    for (start, end, _), mark in sorted(zip(spans, PLACEHOLDERS, strict=False), reverse=True):
        text = text[:start] + mark + text[end:]
    return [STAND_IN_OF.get(piece, piece) for piece in side.encode(text)]


def _with_words_hidden(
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
