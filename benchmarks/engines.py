"""One Transformer under each engine, raw text in and out, on one thread: speed and BLEU."""

import os
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import median

from fairseq_ext import Translator
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.evaluation.metrics import Metrics
from fairseq_ext.pipeline.quantized_model import QuantizedModel
from fairseq_ext.text.files import read_aligned

_ROUNDS = 5  # taken in turns


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    for name in ("model", "sources", "references"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    sources, references = read_aligned([args.sources, args.references])
    translators = {
        "fairseq, fp32": Translator.load(args.model, "cpu", exact=True),
        "CTranslate2, int8": Translator(QuantizedModel(args.model, shortlist=False)),
        "CTranslate2, int8, shortlist": Translator.load(args.model, "cpu"),
    }
    speeds: dict[str, list[float]] = {name: [] for name in translators}
    found = {}
    for _ in range(_ROUNDS):
        for name, translator in translators.items():
            start = time.process_time()
            found[name] = translator.translate(sources)
            speeds[name].append(len(sources) / (time.process_time() - start))
    bleu = Metrics(translator.languages[1]).bleu
    rows = [
        [
            name,
            f"{median(speeds[name]):,.0f}",
            f"{bleu.corpus_score(lines, [references]).score:.2f}",
        ]
        for name, lines in found.items()
    ]
    print(markdown_table(["engine", "sentences a CPU second", "BLEU"], rows))


if __name__ == "__main__":
    main()
