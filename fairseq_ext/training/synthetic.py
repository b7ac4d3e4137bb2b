"""Makes training pairs from text in one language, by having a model translate it.

Text in the target language is back-translated (Sennrich et al., 2016). Text in the source language
is translated by a teacher, whose student then learns to imitate it (Kim and Rush, 2016).
"""

import json
import math
import random
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from fairseq_ext.corpus.monolingual import read_monolingual, usable_lines
from fairseq_ext.errors import counted
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.formats.output import save_lines
from fairseq_ext.formats.parallel import read_corpus
from fairseq_ext.pretrained.origin import Origin, is_pretrained
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.text.languages import get_language
from fairseq_ext.text.sentences import split_sentences
from fairseq_ext.translation.translator import Translator

_BLOCK, _BLOCK_IN_A_HURRY = 2000, 200  # sentences
_SECONDS_BETWEEN_LINES = 20


def read_sentences(paths: Sequence[Path], codec: TextCodec, encoding: str) -> list[str]:
    """Read each different sentence in the codec's target language, unless its data holds it out."""
    return _sentences(read_monolingual(paths, codec, encoding), codec)


def _sentences(lines: Iterable[str], codec: TextCodec) -> list[str]:
    sentences = (split_sentences(line, codec.target.language) for line in lines)
    return list(dict.fromkeys(sentence for own in sentences for sentence in own))


def write_targets(corpus: Path, language: str, encoding: str, data: Path, out: Path) -> None:
    """Write the target sentences of a corpus from another language, as `write_sentences` would."""
    codec = TextCodec.load(data)
    lines = read_corpus(corpus, get_language(language), codec.target.language, encoding).targets
    _save(out, _sentences(usable_lines([(corpus, lines)], codec), codec))


def _save(out: Path, sentences: list[str]) -> None:
    save_lines(out, sentences)
    print(counted(len(sentences), "different sentence"))


def write_sentences(paths: Sequence[Path], data: Path, side: str, encoding: str, out: Path) -> None:
    """Write sentences of the `target` or the `source`. A `teacher` gets the corpus's too."""
    codec = TextCodec.load(data)
    own = read_lines(codec.text_file("train", codec.source)) if side == "teacher" else []
    found = read_sentences(paths, codec if side == "target" else codec.turned(), encoding)
    _save(out, list(dict.fromkeys(own + found)))


def write_pairs(corpus: Path, source: str, target: str, encoding: str, out: Path) -> None:
    """Copy parallel text as JSON Lines, which say what language each side is in."""
    found = read_corpus(corpus, get_language(source), get_language(target), encoding)
    pairs = zip(found.sources, found.targets, strict=True)
    save_lines(out, (json.dumps({source: a, target: b}, ensure_ascii=False) for a, b in pairs))
    print(counted(len(found.sources), "pair"))


def translate_into_pairs(
    model: Path,
    texts: Sequence[Path],
    source: str,
    target: str,
    beam: int,
    seconds: float,
    out: Path,
) -> None:
    """Pair each line of `texts` with the model's translation of it, and write them as JSON Lines.

    It stops after `seconds`, having drawn its lines from all the files.
    """
    deadline = time.monotonic() + seconds
    translator = Translator.load(model, source=source, target=target)
    if is_pretrained(model):
        print(Origin.load(model).notice, "It may bind a model that learns from this one.")
    lines, size = list(dict.fromkeys(chain(*map(read_lines, texts)))), _BLOCK
    if seconds < math.inf:
        lines, size = random.Random(1).sample(lines, len(lines)), _BLOCK_IN_A_HURRY

    def pairs() -> Iterator[str]:
        shown = time.monotonic()
        for start in range(0, len(lines), size):
            block = lines[start : start + size]
            for line, translation in zip(block, translator.translate(block, beam), strict=True):
                yield json.dumps({source: line, target: translation}, ensure_ascii=False)
            if time.monotonic() > deadline and start + size < len(lines):
                print(f"--minutes leaves time for {start + size:,} of {len(lines):,} sentences")
                return
            if time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
                print(f"{start + len(block):,} of {len(lines):,} sentences", flush=True)
                shown = time.monotonic()

    save_lines(out, pairs())
