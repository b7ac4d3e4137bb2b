"""`--both-ways`: runs a recipe for each direction, and joins the two models in one folder."""

import shlex
import subprocess
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fairseq_ext.cli.recipes.finishing import model_scores
from fairseq_ext.cli.recipes.options import Options
from fairseq_ext.cli.recipes.running import Runner
from fairseq_ext.cli.recipes.texts import read_dictionaries, read_sentences
from fairseq_ext.training.card import write_joint_card
from fairseq_ext.training.execution.inputs import named_inputs
from fairseq_ext.training.execution.stages import Stage
from fairseq_ext.training.linking import PARTS_FILE, join_models

_FOR_BOTH = ("preset", "epochs", "updates", "seeds", "systems", "encoder")


def run_both_ways(runner: Runner, command: Sequence[str], options: Options) -> None:
    """Run the recipe in each direction, and join the two models.

    The second run reads the pairs that the first has prepared, so both hold out the same.
    """
    out = runner.folder.path
    forward, backward = out / "forward", out / "backward"

    def given(*names: str) -> list[str]:
        named = (name for name in names if f"--{name}" in options.given)
        return [word for name in named for word in (f"--{name}", *options.values[name])]

    def run(folder: Path, *words: str) -> None:
        shared = given(*_FOR_BOTH)
        if minutes := options.one("minutes"):
            shared += ["--minutes", f"{float(minutes) / 2:f}"]
        flags = ["--", *options.user_flags.words]
        if status := subprocess.call([*command, *words, *shared, f"--out={folder}", *flags]):
            raise SystemExit(status)

    runner.folder.lock()
    dictionaries = read_dictionaries(runner, options, out / "dictionaries")
    run(forward, *options.corpus_words, *given("mono", "also", "dictionary"))
    more = [f"--dictionary={path}" for path in dictionaries]
    if texts := options.values["mono_source"]:
        read_sentences(
            runner, out / "mono.txt", forward / "data", "source", options.corpus.encoding[0], texts
        )
        more.append(f"--mono={out / 'mono.txt'}")
    run(backward, *_turned(options.corpus, forward / "data"), *more)

    model, parts = out / "model", [forward / "model", backward / "model"]
    # A stage sees only a folder's own files, so it would not notice a missing direction.
    (model / PARTS_FILE).unlink(missing_ok=True)
    stage = Stage(model, ["join"], named_inputs(parts))
    runner.run(f"Joining {model}", stage, partial(join_models, parts, model))
    write_joint_card(
        model, [(way / "model", way / "data", model_scores(way)) for way in (forward, backward)]
    )
    for name in ("results.md", "report.html"):  # of an earlier run in one direction
        (out / name).unlink(missing_ok=True)
    runner.folder.write_script()
    print(f"\nTo translate: fairseq-ext translate {shlex.quote(str(model))} -s L -t L < input.txt")


def _turned(corpus: Namespace, data: Path) -> list[str]:
    """Return `prepare`'s options for `data`'s pairs in reverse, with the same text options."""
    words = ["-s", corpus.target_lang, "-t", corpus.source_lang]
    words += [f"--{split}={data / split}" for split in ("train", "valid", "test")]
    words += ["--max-length=1000", "--max-ratio=inf", "--no-alignment-check"]
    for name in ("lowercase", "simplify", "bpe", "merges", "granularity", "segmenter"):
        match vars(corpus)[name]:
            case True:
                words.append(f"--{name}")
            case [_, *_] as values:
                words += [f"--{name}", *reversed(values)]
            case value if value:
                words.append(f"--{name}={value}")
    return words
