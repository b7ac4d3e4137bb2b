"""Cut text into sentences, words or characters, or undo that."""

from argparse import ArgumentParser, Namespace

from fairseq_ext.cli.common import add_encoding, filter_lines
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.languages import SEGMENTERS
from fairseq_ext.text.subwords import join_pieces


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--lang", required=True, metavar="L")
    parser.add_argument("--unit", choices=["sentence", "word", "char"], default="word")
    parser.add_argument("--segmenter", choices=SEGMENTERS, help="(default: rjieba or nlpo3)")
    parser.add_argument("--simplify", action="store_true", help="convert Chinese to simplified")
    parser.add_argument(
        "--undo", action="store_true", help="join tokens of that --unit, and BPE pieces, again"
    )
    add_encoding(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from fairseq_ext.text.sentences import split_sentences

    unit = "word" if args.unit == "sentence" else args.unit
    rules = Rules(args.lang, unit, args.segmenter, simplify=args.simplify)

    def convert(line: str) -> str:
        if args.unit == "sentence":
            fields = [rules.normalize(f) if args.simplify else f for f in line.split("\t")]
            if args.undo:
                return rules.language.sentence_separator.join(fields)
            return "\t".join(s for field in fields for s in split_sentences(field, rules.language))
        if args.undo:
            return rules.tokenizer.join(join_pieces(line))
        return " ".join(rules.tokenizer.split(rules.normalize(line)))

    filter_lines(lambda block: map(convert, block), args.encoding)
