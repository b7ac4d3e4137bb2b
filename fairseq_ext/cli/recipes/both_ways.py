"""`--both-ways`: runs a recipe for each direction, and joins the two models in one folder."""

import shlex
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fairseq_ext.cli.recipes.options import Options
from fairseq_ext.cli.recipes.running import Runner
from fairseq_ext.training.execution.inputs import named_inputs
from fairseq_ext.training.execution.stages import Stage
from fairseq_ext.training.linking import join_models

_FOR_BOTH = ("preset", "epochs", "updates", "systems", "dictionary", "encoder")


def run_both_ways(runner: Runner, command: Sequence[str], options: Options) -> None:
    """The second run reads the pairs that the first has prepared, so both hold out the same."""
    out, corpus = runner.folder.path, options.corpus
    forward, backward = out / "forward", out / "backward"

    def given(name: str, option: str | None = None) -> list[str]:
        is_given = f"--{name}" in options.given
        return [option or f"--{name}", *options.values[name.replace("-", "_")]] * is_given

    def run(folder: Path, *words: str) -> None:
        shared = [word for name in (*_FOR_BOTH, "seeds") for word in given(name)]
        if minutes := options.one("minutes"):
            shared += ["--minutes", f"{float(minutes) / 2:f}"]
        flags = ["--", *options.user_flags.words]
        if status := subprocess.call([*command, *words, *shared, f"--out={folder}", *flags]):
            raise SystemExit(status)

    runner.folder.lock()
    run(forward, *options.corpus_words, *given("mono"), *given("also"))
    splits = [f"--{split}={forward / 'data' / split}" for split in ("train", "valid", "test")]
    languages = ["-s", corpus.target_lang, "-t", corpus.source_lang]
    run(
        backward,
        *languages,
        *splits,
        "--max-length=1000",
        "--max-ratio=inf",
        *given("mono-source", "--mono"),
    )

    model, parts = out / "model", [forward / "model", backward / "model"]
    runner.run(
        f"Joining {model}",
        Stage(model, ["join"], named_inputs(parts)),
        partial(join_models, parts, model),
    )
    runner.folder.write_script()
    print(f"\nTo translate: fairseq-ext translate {shlex.quote(str(model))} -s L -t L < input.txt")
