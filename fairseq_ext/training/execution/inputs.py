"""Finds the files that a command will read, so that a change to any of them is noticed."""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.storage import MANIFEST, listed_files

#: For each word of a command that names input, the files that it stands for.
Inputs = dict[str, list[Path]]

_FOLDER_OR_HUB_NAME = ("encoder", "stanza")  # options of ours that are text, not paths


def value_of(word: str) -> str:
    """Return the value in `--option=value`, or else the word itself."""
    return word.partition("=")[2] if word.startswith("--") else word


def files_in(path: Path) -> list[Path]:
    """List a file itself, or those of a folder. In a folder of ours, stray files don't count."""
    if (path / MANIFEST).is_file():
        return sorted(filter(Path.is_file, (path / n for n in [MANIFEST, *listed_files(path)])))
    if not path.is_dir():
        return [path] if path.exists() else []
    inside = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    return sorted(path / file for file in inside if not any(p[0] == "." for p in file.parts))


def named_inputs(paths: Iterable[Path | str]) -> Inputs:
    return {str(path): files_in(Path(path)) for path in paths}


def inputs_of_program(command: Sequence[str]) -> Inputs:
    """Take each argument that names a file or a data folder, as fairseq's commands read them."""
    values = map(value_of, command[1:])
    return named_inputs(v for v in values if _is_file(v) or _is_file(f"{v}/{MANIFEST}"))


def inputs_of_ours(command: Sequence[str], args: Namespace, labelled: bool = False) -> Inputs:
    """Take the paths among the parsed arguments of a `fairseq-ext` command.

    `labelled` says that its splits are labelled translations, and not parallel text.
    """
    files: dict[Path, list[Path]] = {}
    for name, given in vars(args).items():
        for value in given if isinstance(given, list) else [given]:
            if name != "out" and (isinstance(value, Path) or name in _FOLDER_OR_HUB_NAME) and value:
                files[Path(value)] = _files_read(name, Path(value), args, labelled)
    values = filter(None, map(value_of, command[1:]))
    return {value: files[Path(value)] for value in values if files.get(Path(value))}


def _files_read(option: str, path: Path, args: Namespace, labelled: bool) -> list[Path]:
    """Ask the code that reads each kind of input which files it would open."""
    if option == "config":
        from fairseq_ext.phrase_based.moses_ini import read_config

        return [path, *read_config(path).files]
    if labelled and option in ("train", "valid", "test"):
        from fairseq_ext.quality.examples import example_files

        return list(filter(Path.is_file, example_files(path).values()))
    if option == "dictionary":
        from fairseq_ext.formats.parallel import corpus_files
        from fairseq_ext.text.codec import TextCodec

        codec = TextCodec.load(args.data)
        return corpus_files(path, codec.source.language, codec.target.language)
    if "source_lang" in args and not (path / MANIFEST).is_file():
        from fairseq_ext.formats.parallel import corpus_files
        from fairseq_ext.text.languages import get_language

        with suppress(InputError):  # It is no corpus, or the command will say what is wrong.
            return corpus_files(path, *map(get_language, (args.source_lang, args.target_lang)))
    return files_in(path)


def _is_file(word: str) -> bool:
    try:
        return Path(word).is_file()
    except OSError:  # Too long for a name.
        return False
