"""Clean, split, segment and binarise a parallel corpus."""

from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_ext.cli.common import add_splits, percentage, positive, tell
from fairseq_ext.corpus.settings import SPLITS, Settings
from fairseq_ext.errors import InputError, counted
from fairseq_ext.formats.output import protect_inputs
from fairseq_ext.storage import check_folder
from fairseq_ext.text.codec import GRANULARITIES, Rules, TextCodec
from fairseq_ext.text.languages import SEGMENTERS, Language, get_language

if TYPE_CHECKING:
    from fairseq_ext.corpus.report import Report
    from fairseq_ext.corpus.source_trees import SourceTrees


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "P is a prefix (P.en and P.zh) or one file that holds both sides: TSV, CSV, JSON Lines, "
        "TMX, XLIFF, PO, XLSX or ODS. Files may be gzipped."
    )
    add_splits(parser, per_side_encoding=True)
    parser.add_argument(
        "--columns",
        nargs="+",
        metavar="C",
        help="the source's column and the target's, by name or by number from 1 (default: guessed)",
    )
    parser.add_argument(
        "--synthetic",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="P",
        help="machine-translated pairs in UTF-8, to train on and never to hold out",
    )

    text = parser.add_argument_group("text")
    text.add_argument(
        "--from",
        dest="model",
        type=Path,
        metavar="MODEL",
        help="to fine-tune this model: keep its text options, and add to its vocabulary",
    )
    text.add_argument(
        "--copy", action="store_true", help="teach the model to copy new names and numbers"
    )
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
    cleaning.add_argument(
        "--no-alignment-check",
        dest="check_alignment",
        action="store_false",
        help="keep pairs that don't seem to be translations, and go on if a file seems out of step",
    )
    cleaning.add_argument(
        "--percent", type=percentage, default=100, metavar="N", help="of the training pairs to keep"
    )

    trees = parser.add_argument_group("dependency trees of the source, for dependency_translation")
    trees.add_argument("--conllu", type=Path, nargs="+", metavar="FILE", help="your own trees")
    parsers = trees.add_mutually_exclusive_group()
    parsers.add_argument("--parser", type=Path, help="from `fairseq-ext parser train`")
    parsers.add_argument(
        "--stanza",
        nargs="?",
        const="",
        metavar="DIR",
        help="a local pipeline, or the published one",
    )
    parsers.add_argument("--random-trees", action="store_true", help="as a control")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from fairseq_ext.corpus.prepare import prepare, write_data

    settings = _settings(args)
    inputs = {name: vars(args)[name] for name in (*SPLITS, "synthetic")}
    protect_inputs(args.out, [*chain(*inputs.values()), *(args.conllu or ())])
    trees = _trees(args, settings.source)
    if not args.model:
        _show(prepare(inputs, args.out, settings, trees, tell), args.out)
        return
    from fairseq_ext.training.inheriting import added_pieces, prepare_from

    write = partial(write_data, inputs, settings=settings, trees=trees, tell=tell)
    _show(prepare_from(args.model, write, args.out), args.out)
    if added := added_pieces(args.model, args.out):
        print(f"added {counted(len(added), 'piece')} that {args.model} lacks:", *added[:20])


def _settings(args: Namespace) -> Settings:
    granularities = args.granularity or [None]
    for option in ("granularity", "encoding"):
        if len(vars(args)[option] or ()) > 2:
            raise InputError(f"--{option} takes one value, or two")
    columns = args.columns and (args.columns if args.columns[1:] else args.columns[0].split(","))
    if columns and (len(columns) != 2 or columns[0] == columns[1]):
        raise InputError("--columns takes two different columns: the source's, then the target's")
    if not args.max_ratio >= 1:
        raise InputError("--max-ratio must be at least 1")
    model = _model_codec(args) if args.model else None
    return Settings(
        model.source.rules if model else _rules(args, args.source_lang, granularities[0]),
        model.target.rules if model else _rules(args, args.target_lang, granularities[-1]),
        joint=args.bpe and args.bpe == "joint",
        merges=args.merges,
        max_length=args.max_length,
        max_ratio=args.max_ratio,
        percent=args.percent,
        encoding=args.encoding[0],
        target_encoding=args.encoding[-1],
        columns=columns and (columns[0], columns[1]),
        check_alignment=args.check_alignment,
        seed=args.seed,
        copy=model.copies if model else args.copy,
        fine_tuning=bool(args.model),
        model=model,
    )


def _show(report: Report, out: Path) -> None:
    from fairseq_ext.corpus.dropped import DROPPED_FILE

    for split, pairs in report.pairs.items():
        reasons = ", ".join(f"{n:,} {reason}" for reason, n in report.dropped[split].items())
        number, noun = counted(pairs, "pair").split()
        print(f"{split:5} {number:>9} {noun}" + (f"  (dropped: {reasons})" if reasons else ""))
    if report.handful:
        print("so few pairs are all trained on: none is held out")
    for repair, lines in report.repaired.items():
        print(counted(lines, "line"), repair)
    if any(report.dropped.values()):
        print(f"what was dropped, and why: {out / DROPPED_FILE}")
    print("vocabulary:", ", ".join(f"{size:,} {code}" for code, size in report.vocabulary.items()))


def _model_codec(args: Namespace) -> TextCodec | None:
    """Load the vocabulary of `--from`. A pretrained model has none of ours."""
    kind = check_folder(args.model, "model").model
    wanted = get_language(args.source_lang), get_language(args.target_lang)
    is_pretrained = kind is not None and kind.engine == "pretrained"
    codec = None if is_pretrained else TextCodec.load(args.model)
    directions = [codec.direction] if codec else kind.directions if kind else []
    if not any(
        all(map(Language.matches, wanted, map(get_language, tags), strict=True))
        for tags in directions
    ):
        known = ", ".join(" to ".join(tags) for tags in directions)
        raise InputError(f"{args.model} translates {known}")
    for name in ("lowercase", "simplify", "granularity", "segmenter", "bpe", "merges", "copy"):
        if codec and vars(args)[name]:
            raise InputError(f"leave out --{name}: --from brings the model's own text options")
    return codec


def _trees(args: Namespace, rules: Rules) -> SourceTrees | None:
    from fairseq_ext.corpus.given_trees import GivenTrees
    from fairseq_ext.corpus.source_trees import SourceTrees
    from fairseq_ext.parsing import sources

    given = GivenTrees(args.conllu, rules, args.encoding[0]) if args.conllu else None
    parser = None
    if args.parser:
        parser = sources.trained(args.parser, rules.language.code)
    elif args.stanza is not None:
        from fairseq_ext.parsing.stanza_pipeline import StanzaPipeline

        parser = StanzaPipeline.find(
            rules.language.code, Path(args.stanza) if args.stanza else None
        )
    elif args.random_trees:
        parser = sources.RandomTrees()
    return SourceTrees(rules, parser, given) if parser or given else None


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
