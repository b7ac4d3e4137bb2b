"""The stages that read a user's further inputs: text in one language, and dictionaries."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fairseq_ext.cli.recipes.options import Options
from fairseq_ext.cli.recipes.running import Runner
from fairseq_ext.formats.parallel import corpus_files
from fairseq_ext.text.languages import get_language
from fairseq_ext.training.execution.inputs import named_inputs
from fairseq_ext.training.execution.stages import Stage

_MOST_TEXTS_APART = 8


def read_sentences(
    runner: Runner, out: Path, data: Path, side: str, encoding: str, texts: Sequence[str]
) -> None:
    from fairseq_ext.training.synthetic import write_sentences

    described = ["sentences", *texts, "--data", str(data), "--encoding", encoding]
    runner.run(
        f"Reading {', '.join(texts) or data}",
        Stage(out, described, named_inputs([data, *texts])),
        partial(write_sentences, list(map(Path, texts)), data, side, encoding, out),
    )


def read_target_texts(
    runner: Runner, options: Options, folder: Path, data: Path, encoding: str
) -> list[Path]:
    """Write a file for each of `--mono` and `--also`, so that each can be weighed by itself.

    Many `--mono` files are taken for parts of one text.
    """
    from fairseq_ext.training.synthetic import write_targets

    files: list[Path] = []

    def next_file(path: str) -> Path:
        files.append(
            folder / f"{len(files) + 1}-{Path(path).absolute().parent.name}-{Path(path).stem}.txt"
        )
        return files[-1]

    mono = options.values["mono"]
    for texts in [mono] if len(mono) > _MOST_TEXTS_APART else [[path] for path in mono]:
        read_sentences(runner, next_file(texts[0]), data, "target", encoding, texts)
    for other in options.values["also"]:
        language, _, corpus = other.partition(":")
        sides = corpus_files(
            Path(corpus), *map(get_language, (language, options.corpus.target_lang))
        )
        out, inputs = next_file(corpus), named_inputs([data]) | {corpus: sides}
        stage = Stage(
            out, ["targets", language, corpus, _one_encoding(options), "--data", str(data)], inputs
        )
        runner.run(
            f"Reading {corpus}",
            stage,
            partial(write_targets, Path(corpus), language, _one_encoding(options), data, out),
        )
    return files


def read_dictionaries(runner: Runner, options: Options, folder: Path) -> list[Path]:
    """Copy each `--dictionary` into a form that reads the same in either direction."""
    from fairseq_ext.training.synthetic import write_pairs

    tags = options.corpus.source_lang, options.corpus.target_lang
    files, encoding = [], _one_encoding(options)
    for number, name in enumerate(options.values["dictionary"], 1):
        files.append(folder / f"{number}-{Path(name).stem}.jsonl")
        inputs = {name: corpus_files(Path(name), *map(get_language, tags))}
        stage = Stage(files[-1], ["pairs", name, *tags, encoding], inputs)
        runner.run(
            f"Reading {name}", stage, partial(write_pairs, Path(name), *tags, encoding, files[-1])
        )
    return files


def _one_encoding(options: Options) -> str:
    """Return the encoding of further parallel text: the corpus's, or UTF-8 if that has two."""
    first, *others = options.corpus.encoding
    return "utf-8" if {*others} - {first} else first
