"""Find the sentences that translate each other in two documents, or in two folders of them."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_ext.cli.common import add_encoding, check_output, encoding, tell
from fairseq_ext.errors import InputError, counted
from fairseq_ext.text.languages import get_language

if TYPE_CHECKING:
    from fairseq_ext.alignment.sides import Encoder

DEFAULT_SENTENCE_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_OTHER_CORPORA = ".csv", ".json", ".jsonl", ".ods", ".po", ".tmx", ".xlf", ".xliff", ".xls", ".xlsx"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="a document or a folder")
    parser.add_argument("target", type=Path, metavar="TARGET", help="its translation")
    parser.add_argument("-s", "--source-lang", required=True, metavar="L")
    parser.add_argument("-t", "--target-lang", required=True, metavar="L")
    parser.add_argument("--out", type=Path, metavar="PAIRS.tsv", help="a corpus for prepare")
    parser.add_argument(
        "--links",
        action="store_true",
        help="take each line as a sentence, and print links such as [7,8]:[7], counted from 0",
    )
    parser.add_argument(
        "--encoder",
        metavar="NAME_OR_FOLDER",
        help=f"a multilingual encoder, or none (default: {DEFAULT_SENTENCE_ENCODER})",
    )
    parser.add_argument(
        "--min-probability",
        type=_probability,
        default=0.5,
        metavar="X",
        help="leave out pairs that are less likely to be right (default: 0.5)",
    )
    add_encoding(parser)
    parser.add_argument("--target-encoding", type=encoding, help="if the target's is different")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from fairseq_ext.alignment.documents import Aligner, Report
    from fairseq_ext.alignment.folders import check_outside, pair_files
    from fairseq_ext.formats.lines import format_suffix
    from fairseq_ext.formats.output import save_lines
    from fairseq_ext.translation.pairs import to_cell

    if not args.out and not args.links:
        raise InputError("give --out PAIRS.tsv for a corpus, or --links for line numbers")
    if args.out and not args.links and format_suffix(args.out) in _OTHER_CORPORA:
        raise InputError(f"the pairs are tab-separated text, so end {args.out} in .tsv")
    languages = get_language(args.source_lang), get_language(args.target_lang)
    files = pair_files(args.source, args.target, languages)
    if args.links and args.source.is_dir():
        raise InputError("--links takes two files, not folders")
    if args.out:
        check_outside(args.out, args.source, args.target)
        check_output(args.out, *files.alone, *(path for pair in files.pairs for path in pair))
    for path in files.alone:
        _warn(f"{path} has no partner; passed over")

    encodings = args.encoding, args.target_encoding or args.encoding
    aligner = Aligner(languages, encodings, cache(partial(_load_encoder, args.encoder)), _warn)
    if args.links and args.out:
        save_lines(args.out, aligner.links(files.pairs[0]))
    elif args.links:
        print("\n".join(aligner.links(files.pairs[0])))
    else:
        report = Report()
        pairs = aligner.pairs(files.pairs, args.min_probability, report)
        save_lines(args.out, ("\t".join(map(to_cell, pair)) for pair in pairs))
        documents = counted(report.documents, "document")
        tell(f"Wrote {counted(report.pairs, 'pair')} from {documents} to {args.out}.")
        source, target = (report.paired[n] / report.characters[n] for n in range(2))
        tell(
            f"They hold {source:.0%} of the {languages[0].tag} text and {target:.0%} of the "
            f"{languages[1].tag}. {counted(report.doubtful, 'doubtful pair')} left out."
        )


def _load_encoder(name: str | None) -> Encoder | None:
    """Load the sentence encoder. If the default one can't be fetched, warn and return None."""
    if name and name.lower() == "none":
        return None
    from fairseq_ext.pretrained import hub

    try:
        folder = hub.fetch(name or DEFAULT_SENTENCE_ENCODER)
    except InputError as error:
        if name:
            raise
        _warn(f"aligning by lengths and words alone, as with --encoder none: {error}")
        return None
    from fairseq_ext.pretrained.sentence_vectors import SentenceEncoder

    return SentenceEncoder(str(folder))


def _probability(text: str) -> float:
    if not 0 <= (number := float(text)) <= 1:
        raise ArgumentTypeError(f"{text!r} is not between 0 and 1")
    return number


def _warn(news: str) -> None:
    print(f"fairseq-ext: warning: {news}", file=sys.stderr, flush=True)
