"""One Transformer under each engine, raw text in and out, at beam 4 on one thread."""

import os
import time
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from fairseq_ext import Translator
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.evaluation.metrics import Metrics
from fairseq_ext.formats.lines import read_aligned
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.translation.engines.int8_search import CTranslate2Engine

_ROUNDS = 5  # taken in turns
_SINGLE_SENTENCES = 50

Translate = Callable[[list[str]], list[str]]


def plain_ctranslate2(model: Path, sources: list[str]) -> Translate:
    """With its own defaults and batches of 64. The sources are cut into pieces beforehand."""
    import ctranslate2

    codec = TextCodec.load(model)
    engine = ctranslate2.Translator(str(model), intra_threads=1)
    pieces = {line: codec.source.encode(line) for line in sources}

    def translate(lines: list[str]) -> list[str]:
        found = engine.translate_batch(list(map(pieces.get, lines)), beam_size=4, max_batch_size=64)
        return [codec.target.decode(" ".join(result.hypotheses[0])) for result in found]

    return translate


def timed(translate: Translate, batches: list[list[str]]) -> tuple[float, list[str]]:
    start = time.process_time()
    found = [line for batch in batches for line in translate(batch)]
    return (time.process_time() - start) / len(found), found


def text_path_share(model: Path, sources: list[str]) -> float:
    """Measure the CPU time outside the engine's search, tokenising included."""
    search, searching = CTranslate2Engine.search, 0.0

    def timed_search(*args: Any) -> Any:
        nonlocal searching
        start = time.process_time()
        found = search(*args)
        searching += time.process_time() - start
        return found

    with patch.object(CTranslate2Engine, "search", timed_search):
        each, _ = timed(Translator.load(model, "cpu").translate, [sources])
    return 1 - searching / (each * len(sources))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    for name in ("model", "sources", "references"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--standard", type=Path, help="another model, to measure against")
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    sources, references = read_aligned([args.sources, args.references])
    # Each round gets a new translator, so that it has seen none of the words.
    engines: dict[str, Callable[[], Translate]] = {
        "fairseq, fp32": lambda: Translator.load(args.model, "cpu", exact=True).translate,
        "CTranslate2, int8": lambda: Translator.load(args.model, "cpu").translate,
    }
    if args.standard:
        standard = partial(plain_ctranslate2, args.standard, sources)
        engines = {"standard model, CTranslate2, int8": standard} | engines

    seconds: dict[str, list[float]] = {name: [] for name in engines}
    found = {}
    for _ in range(_ROUNDS):
        for name, load in engines.items():
            taken, found[name] = timed(load(), [sources])
            seconds[name].append(taken)
    first = median(next(iter(seconds.values())))
    bleu = Metrics(TextCodec.load(args.model).target.language).bleu
    singles = [[line] for line in sources[:_SINGLE_SENTENCES]]
    rows = [
        [
            name,
            f"{1 / median(seconds[name]):,.0f}",
            f"{first / median(seconds[name]):.2f}",
            f"{1000 * timed(load(), singles)[0]:.1f}",
            f"{bleu.corpus_score(found[name], [references]).score:.2f}",
        ]
        for name, load in engines.items()
    ]
    print(markdown_table(["engine", "sentences a CPU second", "ratio", "ms for one", "BLEU"], rows))
    print(f"\nThe text path takes {text_path_share(args.model, sources):.1%} of the int8 time.")


if __name__ == "__main__":
    main()
