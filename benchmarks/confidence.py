"""How well `Translator.review`'s confidence, or an estimator, ranks translations by their chrF."""

from argparse import ArgumentParser
from pathlib import Path

from fairseq_ext import Translator
from fairseq_ext.evaluation.correlation import agreement
from fairseq_ext.evaluation.metrics import Metrics
from fairseq_ext.formats.lines import read_aligned


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    for name in ("model", "sources", "references"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--quality", type=Path, metavar="QE_MODEL")
    args = parser.parse_args()
    sources, references = read_aligned([args.sources, args.references])
    translator = Translator.load(args.model, quality=args.quality)
    reviews, chrf = translator.review(sources), Metrics(translator.languages[1]).chrf
    scores = [
        chrf.sentence_score(review["translation"], [reference]).score
        for review, reference in zip(reviews, references, strict=True)
    ]
    print("Spearman:", agreement([review["confidence"] for review in reviews], scores)["Spearman"])
    if args.quality:
        estimates = [-review["quality"] for review in reviews]
        print("Spearman of the estimator:", agreement(estimates, scores)["Spearman"])


if __name__ == "__main__":
    main()
