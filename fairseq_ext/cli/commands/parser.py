"""Dependency parsing, also for a language that has no treebank."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_ext.cli.common import (
    DEFAULT_ENCODER,
    add_encoding,
    add_seed,
    filter_lines,
    positive,
    tell,
)
from fairseq_ext.errors import InputError
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.formats.output import protect_inputs
from fairseq_ext.storage import check_folder, writing_folder
from fairseq_ext.text.codec import Rules

if TYPE_CHECKING:
    from fairseq_ext.parsing.parser import Parser


def add_arguments(parser: ArgumentParser) -> None:
    steps = parser.add_subparsers(metavar="STEP", required=True)

    train = steps.add_parser("train", help="learn from CoNLL-U, in this language or in English")
    train.add_argument("treebanks", type=Path, nargs="+", metavar="TREEBANK")
    train.add_argument("--lang", required=True, metavar="L", help="the language to parse")
    train.add_argument("--out", type=Path, required=True, metavar="PARSER")
    train.add_argument("--valid", type=Path, metavar="TREEBANK", help="chooses the epoch to keep")
    train.add_argument(
        "--encoder",
        default=DEFAULT_ENCODER,
        help="a hub name or a folder (default: %(default)s)",
    )
    train.add_argument(
        "--layers", type=positive, nargs="+", default=[4, 8], metavar="N",
        help="of the encoder to read (default: 4 8)",
    )  # fmt: skip
    train.add_argument(
        "--epochs",
        type=positive,
        metavar="N",
        help="(default: up to 25; 2 on a treebank in another script)",
    )
    train.add_argument(
        "--keep-order", action="store_true", help="don't give English trees Thai word order"
    )
    train.add_argument(
        "--map", type=Path, metavar="TEXT", help="learn a map to the treebank from this raw text"
    )
    add_seed(train)
    train.set_defaults(run=_train)

    parse = steps.add_parser("parse", help="raw text, a sentence a line, to CoNLL-U")
    parse.add_argument("parser", type=Path, metavar="PARSER")
    parse.add_argument("--pretokenized", action="store_true", help="spaces separate the words")
    parse.set_defaults(run=_parse)

    evaluate = steps.add_parser("evaluate", help="UAS and LAS, from given words and from raw text")
    evaluate.add_argument("parser", type=Path, metavar="PARSER")
    evaluate.add_argument("treebank", type=Path, metavar="TREEBANK")
    evaluate.add_argument("--json", action="store_true", help="instead of a Markdown table")
    evaluate.set_defaults(run=_evaluate)

    for step in (parse, evaluate):
        step.add_argument("--no-map", action="store_true", help="ignore the parser's map")
    for step in (train, parse, evaluate):
        add_encoding(step)


def _train(args: Namespace) -> None:
    from fairseq_ext.formats.conllu import MOST_WORDS, read_conllu

    protect_inputs(args.out, [Path(args.encoder)])
    rules = Rules(args.lang, "word")
    treebank = [found for path in args.treebanks for found in read_conllu(path, args.encoding)]
    valid = read_conllu(args.valid, args.encoding) if args.valid else []
    lines = map(rules.normalize, read_lines(args.map, args.encoding) if args.map else [])
    own_text = [rules.words(line)[:MOST_WORDS] for line in lines if line]
    if args.map and not own_text:
        raise InputError(f"{args.map} holds no text")
    with writing_folder(args.out, "parser") as folder:
        from fairseq_ext.parsing.training import Settings, train_parser

        settings = Settings(
            args.lang, args.encoder, args.layers, args.epochs, not args.keep_order, args.seed
        )
        train_parser(treebank, valid, own_text, settings, tell).save(folder)


def _load(args: Namespace) -> Parser:
    check_folder(args.parser, "parser")
    from fairseq_ext.parsing.parser import Parser

    parser = Parser.load(args.parser)
    return replace(parser, mapping=None) if args.no_map else parser


def _parse(args: Namespace) -> None:
    from fairseq_ext.formats.conllu import MOST_WORDS, conllu_lines

    parser = _load(args)
    rules = Rules(parser.lang, "word")
    done = 0

    def parse(block: list[str]) -> Iterator[str]:
        nonlocal done
        lines = {n: text for n, text in enumerate(map(rules.normalize, block), done + 1) if text}
        done += len(block)
        words = [
            text.split(" ") if args.pretokenized else parser.words(text, rules)
            for text in lines.values()
        ]
        for number, sentence in zip(lines, words, strict=True):
            if len(sentence) > MOST_WORDS:
                raise InputError(f"standard input:{number}: more than {MOST_WORDS:,} words")
        for (number, text), tree in zip(lines.items(), parser.parse(words), strict=True):
            yield f"# sent_id = {number}"
            yield from conllu_lines(tree, text)

    filter_lines(parse, args.encoding)


def _evaluate(args: Namespace) -> None:
    from fairseq_ext.evaluation.attachment import attachment_scores
    from fairseq_ext.evaluation.comparison import markdown_table
    from fairseq_ext.formats.conllu import read_conllu

    treebank = read_conllu(args.treebank, args.encoding)
    parser = _load(args)
    rules = Rules(parser.lang, "word")
    gold = [sentence.tree for sentence in treebank]
    written = (sentence.written_tree for sentence in treebank)
    normalised = [replace(tree, words=list(map(rules.normalize, tree.words))) for tree in written]
    raw = [parser.words(rules.normalize(sentence.text), rules) or ["_"] for sentence in treebank]
    parsed = parser.parse([tree.words for tree in gold] + raw)  # Many are cut alike.
    scores = {
        "given words": attachment_scores(gold, parsed[: len(gold)]),
        "raw text": attachment_scores(normalised, parsed[len(gold) :]),
    }
    figures = {name: asdict(found) for name, found in scores.items()}
    rows = [[name, *(f"{value:.2f}" for value in row.values())] for name, row in figures.items()]
    table = markdown_table(["from", "words", "UAS", "LAS"], rows)
    print(json.dumps(figures, indent=2) if args.json else table)
