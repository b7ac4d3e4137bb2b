"""Translate standard input, one line out for each line in."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_ext.cli.common import add_encoding, filter_lines, finite, positive
from fairseq_ext.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model folder")
    parser.add_argument("--beam", type=positive, default=4, metavar="N", help="(default: 4)")
    parser.add_argument(
        "--lenpen", type=finite, help="higher favours longer output (default: the model's own)"
    )
    parser.add_argument(
        "--quality",
        type=Path,
        metavar="QE_MODEL",
        help="add a tab and the predicted HTER to each line",
    )
    parser.add_argument(
        "--exact", action="store_true", help="search with fairseq in fp32, not CTranslate2 in int8"
    )
    parser.add_argument("--cpu", action="store_true", help="even if there is a GPU")
    add_encoding(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from tqdm import tqdm

    from fairseq_ext.translation.translator import Translator

    device = "cpu" if args.cpu else None
    translator = Translator.load(args.model, device, args.exact)
    estimator = None
    if args.quality:
        from fairseq_ext.quality.quality_estimator import QualityEstimator

        estimator = QualityEstimator.load(args.quality, device)
        ours, theirs = (
            " to ".join(language.code for language in model.languages)
            for model in (translator, estimator)
        )
        if ours != theirs:
            raise InputError(f"{args.model} translates {ours}, but {args.quality} is for {theirs}")
    quiet = sys.stdout.isatty() or not sys.stderr.isatty()
    with tqdm(desc="translating", unit=" lines", delay=2, disable=quiet) as progress:

        def translate(block: list[str]) -> list[str]:
            translations = translator.translate(block, args.beam, args.lenpen)
            if estimator:
                scores = estimator.predict(block, translations)
                translations = list(map("{}\t{:.4f}".format, translations, scores))
            progress.update(len(block))
            return translations

        filter_lines(translate, args.encoding)
