"""Score translations: BLEU, chrF and TER, with intervals and significance."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from fairseq_ext.cli.common import add_encoding, check_output, encoding
from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import match_lengths, read_lines
from fairseq_ext.text.languages import get_language


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "hypotheses", type=Path, nargs="+", metavar="HYP", help="the first is the baseline"
    )
    parser.add_argument("--lang", required=True, metavar="L", help="chooses the tokeniser")
    parser.add_argument(
        "--ref", type=Path, action="append", required=True, help="repeat it for each reference"
    )
    parser.add_argument("--json", action="store_true", help="instead of a Markdown table")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a web page")
    parser.add_argument("--src", type=Path, metavar="SRC", help="sources, to show on that page")
    parser.add_argument("--no-ter", action="store_true", help="TER is slow on long sentences")
    add_encoding(parser)
    parser.add_argument("--ref-encoding", type=encoding, help="if the references' is different")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from fairseq_ext.evaluation.comparison import compare_files

    metrics = ["bleu", "chrf"] if args.no_ter else ["bleu", "chrf", "ter"]
    language = get_language(args.lang)
    given = args.ref_encoding or args.encoding
    files = {
        path: read_lines(path, args.encoding if path in args.hypotheses else given)
        for path in filter(None, [*args.ref, *args.hypotheses, args.src])
    }
    match_lengths(files)
    references = [(path, files[path]) for path in args.ref]
    hypotheses = [(path, files[path]) for path in args.hypotheses]
    if args.report:
        if args.report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"--report writes a web page, so it won't overwrite {args.report}")
        check_output(args.report, *files)
    comparison = compare_files(language, references, hypotheses, metrics)
    if args.report:
        from fairseq_ext.evaluation.report import Report

        first, *translations = (
            list(map(language.normalize, lines[: comparison.sentences]))
            for _, lines in [references[0], *hypotheses]
        )
        sources = files.get(args.src, [])
        Report(language, comparison, first, translations, sources).write(args.report)
    print(json.dumps(asdict(comparison), indent=2) if args.json else comparison.markdown())
