"""Serve models over HTTP, with LibreTranslate's API and a page for reviewing and correcting."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from fairseq_ext.cli.common import add_encoding, positive, tell
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.server.settings import KEY_VARIABLE, Settings


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("models", type=Path, nargs="+", metavar="MODEL", help="model folders")
    for name, meaning in {
        "--memory": "translation memories. The last takes corrections, and may be a new .tsv file",
        "--glossary": "terms and their required translations",
    }.items():
        parser.add_argument(name, type=Path, nargs="+", default=[], metavar="P", help=meaning)
    parser.add_argument(
        "--quality", type=Path, metavar="QE_MODEL", help="add the predicted HTER to each review"
    )
    add_encoding(parser)

    access = parser.add_argument_group("access")
    access.add_argument(
        "--host", default=Settings.host, help="any other than this needs a key: %(default)s"
    )
    access.add_argument(
        "--port",
        type=_port,
        default=Settings.port,
        help="0 for any free one (default: %(default)s)",
    )
    access.add_argument(
        "--api-key-file", type=Path, metavar="FILE", help=f"(default: the key in ${KEY_VARIABLE})"
    )
    for name, kind, metavar, meaning in (
        ("--allow-host", str.lower, "NAME", "a name under which clients reach the server"),
        ("--allow-origin", _origin, "URL", "another site whose pages may call the API"),
    ):
        access.add_argument(
            name, type=kind, action="append", default=[], metavar=metavar, help=meaning
        )

    limits = parser.add_argument_group("limits")
    for name, default, meaning in (
        (
            "--max-characters",
            Settings.max_characters,
            "in a request; a file may have 20 times that",
        ),
        ("--max-file-megabytes", Settings.max_file_megabytes, "of a file"),
        ("--max-queue", Settings.max_queue, "requests waiting or under way"),
    ):
        limits.add_argument(
            name,
            type=positive,
            default=default,
            metavar="N",
            help=f"{meaning} (default: {default})",
        )
    parser.set_defaults(run=run)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _origin(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z-]+://[^/*\s]+/?", text):
        raise ArgumentTypeError(f"{text!r} is not an origin, such as https://cat.example.org")
    return text.lower().removesuffix("/")


def run(args: Namespace) -> None:
    key = os.environ.get(KEY_VARIABLE)
    if args.api_key_file:
        key = "".join(read_lines(args.api_key_file)[:1])
    settings = Settings(
        host=args.host,
        port=args.port,
        api_key=key and key.strip(),
        allowed_hosts=args.allow_host,
        allowed_origins=args.allow_origin,
        max_characters=args.max_characters,
        max_file_megabytes=args.max_file_megabytes,
        max_queue=args.max_queue,
    )

    from fairseq_ext.server.app import create_app, listen, serve
    from fairseq_ext.server.directions import load_directions

    with listen(settings) as listener:
        directions = load_directions(
            args.models, args.memory, args.glossary, args.quality, args.encoding
        )
        for each in directions:
            kept = f"; corrections go to {each.corrections.path}" if each.corrections else ""
            tell(f"{each.source.tag} to {each.target.tag}{kept}")
        serve(create_app(directions, settings), listener, lambda url: tell(f"listening on {url}"))
