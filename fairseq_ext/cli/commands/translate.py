"""Translate files, or standard input with one line out for each line in."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING, cast

from fairseq_ext.cli.common import add_encoding, check_output, finite, positive
from fairseq_ext.errors import InputError, counted

if TYPE_CHECKING:
    from fairseq_ext.formats.documents.base import Document
    from fairseq_ext.text.languages import Language
    from fairseq_ext.translation.translator import Translator

_LINES_AT_ONCE = 500  # of a file, between updates of the progress bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL [FILE... --out PATH] [options]"
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model folder")
    # With nargs="*", argparse would find no files once an option follows MODEL.
    parser.add_argument(
        "files",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="plain text, SRT, VTT, PO, XLIFF, Markdown, HTML or DOCX (default: standard input)",
    ).required = False
    parser.add_argument(
        "--out", metavar="PATH", help="the translated file, or a folder for the translated files"
    )
    direction = "needed only if the model has several directions"
    parser.add_argument("-s", "--source-lang", metavar="L", help=direction)
    parser.add_argument("-t", "--target-lang", metavar="L", help=direction)
    for option, meaning in (
        ("--memory", "parallel text whose translations are returned as stored"),
        ("--glossary", "parallel text of terms and their required translations"),
    ):
        parser.add_argument(option, type=Path, nargs="+", default=[], metavar="P", help=meaning)
    parser.add_argument(
        "--json",
        action="store_true",
        help="print a JSON object for each line, with its origin, confidence and flags",
    )
    parser.add_argument(
        "--quality",
        type=Path,
        metavar="QE_MODEL",
        help="add the predicted HTER to each line, after a tab or in its JSON",
    )
    parser.add_argument("--beam", type=positive, default=4, metavar="N", help="(default: 4)")
    parser.add_argument(
        "--lenpen", type=finite, help="higher favours longer output (default: the model's own)"
    )
    parser.add_argument(
        "--exact", action="store_true", help="search with fairseq in fp32, not CTranslate2 in int8"
    )
    add_encoding(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from fairseq_ext.translation.translator import Translator

    outputs = _outputs(args)
    translator = Translator.load(
        args.model,
        exact=args.exact,
        source=args.source_lang,
        target=args.target_lang,
        memory=args.memory,
        glossary=args.glossary,
        quality=args.quality,
        encoding=args.encoding,
    )
    if outputs:
        _translate_files(translator, outputs, args)
    else:
        _translate_input(translator, args)


def _outputs(args: Namespace) -> dict[Path, Path]:
    """Maps each output to its input, after the checks that need no model."""
    if not args.files and args.out is None:
        return {}
    from fairseq_ext.formats.documents.reading import SUFFIXES, format_of

    if not args.files:
        raise InputError("--out needs a FILE to translate; give it straight after MODEL")
    if not args.out:
        raise InputError("give --out: the translated file, or a folder for the translated files")
    if args.quality and not args.json:
        raise InputError("a translated file has no place for --quality's scores; add --json")
    out = Path(args.out)
    is_folder = out.is_dir() or args.out.endswith("/") or not (out.suffix or out.exists())
    if len(args.files) > 1 and not is_folder and (out.suffix.lower() in SUFFIXES or out.exists()):
        raise InputError(f"--out must be a folder for {len(args.files)} files, and {out} is not")
    outputs: dict[Path, Path] = {}
    for path in args.files:
        path.open("rb").close()
        kind, output = format_of(str(path)), out
        if is_folder or len(args.files) > 1:
            output /= path.with_suffix(".po").name if path.suffix.lower() == ".pot" else path.name
        elif kind != format_of(out.name if out.suffix.lower() in SUFFIXES else "any.txt"):
            raise InputError(f"a translation keeps its format, so {out} must end in {path.suffix}")
        if outputs.setdefault(output, path) != path:
            raise InputError(f"{outputs[output]} and {path} would both be written to {output}")
    return outputs


def _translate_files(translator: Translator, outputs: dict[Path, Path], args: Namespace) -> None:
    from tqdm import tqdm

    from fairseq_ext.formats.documents.reading import load_document
    from fairseq_ext.formats.output import writing_bytes

    # All are read first, so that a bad file stops the command before it has written any.
    documents = {
        output: load_document(path, translator.languages, args.encoding)
        for output, path in outputs.items()
    }
    _protect(documents, translator.languages, args)
    for output, path in outputs.items():
        document = documents.pop(output)
        total = len(document.lines)
        with (
            writing_bytes(output) as file,
            tqdm(desc=path.name, total=total, unit=" lines", leave=False, disable=None) as progress,
        ):
            translations = []
            for start in range(0, total, _LINES_AT_ONCE):
                block = document.lines[start : start + _LINES_AT_ONCE]
                if args.json:
                    reviews = translator.review(block, args.beam, args.lenpen)
                    _print(_json({"file": str(path), **review}) for review in reviews)
                    translations += [review["translation"] for review in reviews]
                else:
                    translations += translator.translate(block, args.beam, args.lenpen)
                progress.update(len(block))
            file.write(document.translated(translations))
        print(f"{output}: translated {counted(total, 'passage')}", file=sys.stderr)


def _protect(
    documents: dict[Path, Document], languages: tuple[Language, Language], args: Namespace
) -> None:
    """Refuses to replace an input, or translations that someone has finished."""
    from fairseq_ext.formats.documents.reading import load_document
    from fairseq_ext.formats.parallel import corpus_files

    inputs = list(args.files)
    for path in (*args.memory, *args.glossary):
        inputs += corpus_files(path, *languages)
    for output in filter(Path.exists, documents):
        check_output(output, *filter(output.samefile, inputs))
        if documents[output].is_bilingual and output.stat().st_size:
            earlier = load_document(output, languages, args.encoding)
            if lost := earlier.finished - documents[output].finished:
                raise InputError(
                    f"{output} holds {counted(len(lost), 'finished translation')} that would be "
                    "lost; choose another --out, and give that file as --memory to reuse them"
                )


def _translate_input(translator: Translator, args: Namespace) -> None:
    from tqdm import tqdm

    from fairseq_ext.formats.documents.recognising import PlainLines
    from fairseq_ext.formats.lines import stream_lines

    stream = PlainLines(cast(BufferedIOBase, sys.stdin.buffer), args.encoding)
    quiet = sys.stdout.isatty() or not sys.stderr.isatty()
    with tqdm(desc="translating", unit=" lines", delay=2, disable=quiet) as progress:
        for block in stream_lines(stream, "standard input", args.encoding):
            if args.json:
                _print(map(_json, translator.review(block, args.beam, args.lenpen)))
            elif args.quality:
                reviews = translator.review(block, args.beam, args.lenpen)
                _print(f"{review['translation']}\t{review['quality']:.4f}" for review in reviews)
            else:
                _print(translator.translate(block, args.beam, args.lenpen))
            progress.update(len(block))


def _json(record: object) -> str:
    """Write a record as one line of JSON, with Unicode's line separators escaped too."""
    text = json.dumps(record, ensure_ascii=False)
    return text.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def _print(lines: Iterable[str]) -> None:
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    sys.stdout.flush()
