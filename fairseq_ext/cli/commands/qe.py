"""Quality estimation: score translations with no reference."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from fairseq_ext.cli.common import (
    DEFAULT_ENCODER,
    add_encoding,
    add_seed,
    add_splits,
    positive,
    tell,
)
from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import read_aligned
from fairseq_ext.formats.output import protect_inputs


def add_arguments(parser: ArgumentParser) -> None:
    steps = parser.add_subparsers(metavar="STEP", required=True)

    predict = steps.add_parser("predict", help="print the predicted HTER of each translation")
    predict.add_argument("estimator", type=Path, metavar="QE_MODEL")
    predict.add_argument(
        "--words", action="store_true", help="print JSON, with the words to check as well"
    )
    predict.set_defaults(run=_predict)

    evaluate = steps.add_parser("evaluate", help="Pearson, Spearman, MAE and RMSE, with intervals")
    evaluate.add_argument("predictions", type=Path, nargs="+", metavar="PREDICTED")
    evaluate.add_argument("--labels", "--hter", type=Path, required=True, metavar="FILE")
    evaluate.add_argument("--json", action="store_true", help="instead of a Markdown table")
    evaluate.set_defaults(run=_evaluate)

    hter = steps.add_parser("hter", help="print the HTER of each translation, from its post-edit")
    hter.add_argument("--lang", required=True, metavar="L")
    hter.set_defaults(run=_hter)

    features = steps.add_parser("features", help="print the 17 features of each translation")
    features.add_argument("-s", "--source-lang", required=True, metavar="L")
    features.add_argument("-t", "--target-lang", required=True, metavar="L")
    features.set_defaults(run=_features)

    prepare = steps.add_parser("prepare", help="labelled translations to a data folder")
    prepare.epilog = "P means P.src, P.mt, and P.hter or P.pe or both."
    add_splits(prepare)
    prepare.add_argument("--merges", type=positive, metavar="N", help="of the GRUs' BPE")
    prepare.add_argument(
        "--translator", type=Path, metavar="MODEL",
        help="label this model's translations. P is then parallel text that it wasn't trained on",
    )  # fmt: skip
    prepare.set_defaults(run=_prepare)

    train = steps.add_parser("train", help="train an estimator that is not a fairseq model")
    train.add_argument("data", type=Path, metavar="DIR", help="from `qe prepare`")
    train.add_argument("--out", type=Path, required=True, metavar="QE_MODEL")
    train.add_argument("--system", choices=["cross-encoder", "svr"], default="cross-encoder")
    train.add_argument("--encoder", default=DEFAULT_ENCODER, help="(default: %(default)s)")
    train.add_argument("--layers", type=positive, default=9, metavar="N", help="of it (default: 9)")
    train.add_argument(
        "--epochs", type=positive, metavar="N", help="(default: 2, or 1 from 14,000 examples)"
    )
    add_seed(train)
    train.set_defaults(run=_train)

    for step in (predict, features):
        step.add_argument("--src", type=Path, required=True, metavar="FILE", help="sources")
    for step in (predict, features, hter):
        step.add_argument("--mt", type=Path, required=True, metavar="FILE", help="translations")
    for step in (features, hter):
        step.add_argument(
            "--pe", type=Path, required=step is hter, metavar="FILE", help="post-edits"
        )
    for step in (features, prepare):
        step.add_argument(
            "--parallel", type=Path, nargs="+", action="extend", default=[], metavar="P",
            help="more parallel text, in any form that `fairseq-ext prepare` takes",
        )  # fmt: skip
    for step in (predict, evaluate, hter, features):
        add_encoding(step)


def _predict(args: Namespace) -> None:
    from fairseq_ext.formats.parallel import check_order
    from fairseq_ext.quality.quality_estimator import QualityEstimator

    sides = read_aligned([args.src, args.mt], args.encoding)
    estimator = QualityEstimator.load(args.estimator)
    check_order(sides[0], sides[1], *estimator.languages, (str(args.src), str(args.mt)))
    if not args.words:
        for score in estimator.predict(*sides):
            print(f"{score:.4f}")
    elif not estimator.marks_words:
        raise InputError(f"--words needs a cross-encoder, and {args.estimator} is not one")
    else:
        for marked in estimator.review(*sides):
            print(json.dumps(marked | {"quality": round(marked["quality"], 4)}, ensure_ascii=False))


def _evaluate(args: Namespace) -> None:
    from fairseq_ext.quality.results import score_files, score_table

    scores = score_files(args.labels, args.predictions, args.encoding)
    print(json.dumps(scores, indent=2, default=asdict) if args.json else score_table(scores))


def _hter(args: Namespace) -> None:
    from fairseq_ext.quality.edits import hter
    from fairseq_ext.quality.examples import split_within_limit
    from fairseq_ext.quality.words import WordSplitter

    paths = [args.mt, args.pe]
    files = zip(paths, read_aligned(paths, args.encoding), strict=True)
    for score in map(hter, *split_within_limit(WordSplitter(args.lang), *files), strict=True):
        print(f"{score:.6f}")


def _features(args: Namespace) -> None:
    from fairseq_ext.quality.data import read_parallel
    from fairseq_ext.quality.examples import split_within_limit
    from fairseq_ext.quality.features import FeatureModel, cross_fit
    from fairseq_ext.quality.words import WordSplitter

    if not args.pe and not args.parallel:
        raise InputError("the features need parallel text: give --parallel, --pe or both")
    source, target = WordSplitter(args.source_lang), WordSplitter(args.target_lang)
    paths = [path for path in (args.src, args.mt, args.pe) if path]
    source_file, *target_files = zip(paths, read_aligned(paths, args.encoding), strict=True)
    (sources,) = split_within_limit(source, source_file)
    translations, *post_edits = split_within_limit(target, *target_files)
    corpus = read_parallel(args.parallel, (source, target), args.encoding)
    if post_edits:
        rows = cross_fit(list(zip(sources, *post_edits, strict=True)), translations, corpus)
    else:
        rows = FeatureModel.estimate(corpus)(sources, translations)
    for row in rows.tolist():
        print(*(f"{value:.6g}" for value in row), sep="\t")


def _prepare(args: Namespace) -> None:
    from fairseq_ext.corpus.settings import Settings
    from fairseq_ext.quality.data import prepare_examples
    from fairseq_ext.text.codec import Rules
    from fairseq_ext.text.languages import get_language

    protect_inputs(args.out, [*args.train, *args.valid, *args.test, *args.parallel])
    source, target = (
        Rules(lang, get_language(lang).default_granularity, lowercase=True)
        for lang in (args.source_lang, args.target_lang)
    )
    settings = Settings(
        source, target, joint=False, merges=args.merges, encoding=args.encoding, seed=args.seed
    )
    inputs = {"train": args.train, "valid": args.valid, "test": args.test}
    translate = None
    if args.translator:
        from fairseq_ext.translation.translator import Translator

        translate = Translator.load(
            args.translator, source=source.lang, target=target.lang
        ).translate
    for name, count in prepare_examples(
        inputs, args.parallel, args.out, settings, translate
    ).items():
        print(f"{name:8} {count:9,}")


def _train(args: Namespace) -> None:
    from fairseq_ext.quality.folder import write_cross_encoder, write_svr

    protect_inputs(args.out, [Path(args.encoder)])
    if args.system == "svr":
        write_svr(args.data, args.out, args.seed, tell)
    else:
        write_cross_encoder(
            args.data, args.out, args.encoder, args.layers, args.epochs, args.seed, tell
        )
