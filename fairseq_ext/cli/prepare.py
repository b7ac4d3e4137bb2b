"""Clean, split, segment and binarise a parallel corpus."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_ext.cli.common import add_encoding, positive
from fairseq_ext.errors import InputError
from fairseq_ext.text.codec import GRANULARITIES, Rules
from fairseq_ext.text.languages import SEGMENTERS, get_language


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "P is a prefix (P.en and P.zh) or one file that holds both sides (TSV, CSV, JSON Lines). "
        "Files may be gzipped."
    )
    parser.add_argument("-s", "--source-lang", required=True, metavar="L")
    parser.add_argument("-t", "--target-lang", required=True, metavar="L")
    for split in ("train", "valid", "test"):
        parser.add_argument(
            f"--{split}",
            type=Path,
            nargs="+",
            action="extend",
            default=[],
            required=split == "train",
            metavar="P",
            help=None if split == "train" else "(default: drawn from --train)",
        )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    add_encoding(parser)
    parser.add_argument("--seed", type=int, default=1, help="for drawing splits (default: 1)")

    text = parser.add_argument_group("text")
    text.add_argument("--lowercase", action="store_true")
    text.add_argument("--simplify", action="store_true", help="convert Chinese to simplified")
    text.add_argument(
        "--granularity",
        nargs="+",
        choices=GRANULARITIES,
        metavar="G",
        help=f"{', '.join(GRANULARITIES)}: one for both sides, or the source's and the target's "
        "(default: char+bpe for Chinese, else word+bpe)",
    )
    text.add_argument(
        "--segmenter",
        nargs="+",
        choices=SEGMENTERS,
        default=[],
        help="for Chinese or Thai words (default: rjieba and nlpo3)",
    )
    text.add_argument(
        "--bpe",
        choices=["joint", "separate", "none"],
        help="joint also shares the dictionary (default: joint if the languages share a script)",
    )
    text.add_argument(
        "--merges", type=positive, metavar="N", help="(default: from the size of the corpus)"
    )

    cleaning = parser.add_argument_group("cleaning")
    cleaning.add_argument(
        "--max-length",
        type=positive,
        default=250,
        metavar="N",
        help="most tokens on a side, before BPE (default: 250)",
    )
    cleaning.add_argument(
        "--max-ratio",
        type=float,
        default=3.0,
        metavar="R",
        help="most that one side may outgrow the other, each against its median (default: 3)",
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from fairseq_ext.pipeline.prepare import Settings, prepare

    granularities = args.granularity or [None]
    if len(granularities) > 2:
        raise InputError("--granularity takes one value, or two")
    if not args.max_ratio >= 1:
        raise InputError("--max-ratio must be at least 1")
    settings = Settings(
        _rules(args, args.source_lang, granularities[0]),
        _rules(args, args.target_lang, granularities[-1]),
        joint=args.bpe and args.bpe == "joint",
        merges=args.merges,
        max_length=args.max_length,
        max_ratio=args.max_ratio,
        encoding=args.encoding,
        seed=args.seed,
    )
    inputs = {"train": args.train, "valid": args.valid, "test": args.test}
    report = prepare(inputs, args.out, settings)

    for split, pairs in report.pairs.items():
        reasons = ", ".join(f"{n:,} {reason}" for reason, n in report.dropped[split].items())
        print(f"{split:5} {pairs:9,} pairs" + (f"  (dropped: {reasons})" if reasons else ""))
    print("vocabulary:", ", ".join(f"{size:,} {code}" for code, size in report.vocabulary.items()))


def _rules(args: Namespace, lang: str, granularity: str | None) -> Rules:
    language = get_language(lang)
    granularity = granularity or language.default_granularity
    # The default is stored by name, so that a model keeps it if ours changes.
    choices = [
        name for name in [*args.segmenter, *language.segmenters] if name in language.segmenters
    ]
    return Rules(
        lang,
        granularity.removesuffix("+bpe") if args.bpe == "none" else granularity,
        next(iter(choices), None),
        args.lowercase,
        args.simplify,
    )
