"""Make a model folder of a Hugging Face translator: NLLB, M2M100, OPUS-MT, MADLAD or T5."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from fairseq_ext.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "HF_ENDPOINT names a mirror of the hub. No code is run from a model."
    parser.add_argument(
        "name", type=Path, metavar="NAME_OR_FOLDER", help="such as facebook/nllb-200-distilled-600M"
    )
    parser.add_argument("-s", "--source-lang", required=True, metavar="L")
    parser.add_argument("-t", "--target-lang", required=True, metavar="L")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL")
    parser.add_argument(
        "--prompt", metavar="TEXT", help="what must begin each source (default: the model's own)"
    )
    parser.add_argument("--to-train", action="store_true", help=SUPPRESS)  # for `recipe train`
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from fairseq_ext.pretrained.hub import fetch
    from fairseq_ext.storage import MANIFEST
    from fairseq_ext.text.languages import get_language

    languages = args.source_lang, args.target_lang
    for language in languages:
        get_language(language)  # before a long download
    name = args.name.as_posix()
    published = fetch(name)
    if (published / MANIFEST).is_file():
        raise InputError(f"{name} is a folder of fairseq-ext already")
    from fairseq_ext.training.card import remove_card
    from fairseq_ext.training.importing import import_translator

    print(import_translator(published, name, languages, args.out, args.prompt, args.to_train))
    remove_card(args.out)
