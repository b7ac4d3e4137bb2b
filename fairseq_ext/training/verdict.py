"""Says in plain words how far a model can be trusted, and what would improve it most."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

#: A rough guide to what output is like, from each BLEU upwards.
_BANDS = {
    45: "is mostly right, and worth post-editing",
    30: "is usually understandable, but each sentence needs checking",
    20: "gives the gist, with serious errors in most sentences",
    10: "has many of the right words, but its meaning is often lost",
    0: "gets some words right and often invents the rest, so don't rely on it even for the gist",
}
_FEW_PAIRS = 200_000
_FEW_TEST_SENTENCES = 200


@dataclass(frozen=True)
class Circumstances:
    """How a model was made."""

    pairs: int
    #: The recipe's options that the user gave.
    given: frozenset[str]


def verdict(bleu: float, test_sentences: int, made: Circumstances) -> str:
    """Write a Markdown section about a model with this BLEU on its test set."""
    quality = next(text for least, text in _BANDS.items() if bleu >= least)
    trust = f"At {bleu:.1f} BLEU, a translation of text like the test set {quality}."
    if test_sentences < _FEW_TEST_SENTENCES:
        trust += " The test set is so small that this is only a guess."
    if "--from" not in made.given:
        trust += " The model knows only its corpus, and is far worse on other kinds of text."
    trust += " A test set from the corpus's own source flatters it; --test takes your own text."
    advice = (textwrap.fill(f"- {one}", 100, subsequent_indent="  ") for one in _advice(made))
    sections = "## How far to trust it", textwrap.fill(trust, 100), "What would help most:"
    return "\n\n".join([*sections, "\n".join(advice)])


def _advice(made: Circumstances) -> Iterator[str]:
    if made.pairs < _FEW_PAIRS and made.given.isdisjoint(["--from", "--teacher"]):
        yield (
            f"A pretrained translator to start from, with --from, since {made.pairs:,} pairs "
            "can't teach a language."
        )
    yield "More pairs of the kind that you will translate."
    if made.given.isdisjoint(["--from", "--mono", "--also"]):
        yield "Text of that kind in the target language alone, with --mono."
    if "--teacher" in made.given and "--mono-source" not in made.given:
        yield "Source text of that kind for the teacher to translate, with --mono-source."
