"""A recipe's last stages: export the best system, test them all, and write the results."""

import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_ext.cli.recipes.running import Runner
from fairseq_ext.corpus.report import Report
from fairseq_ext.storage import read_json, write_json
from fairseq_ext.training.card import Scores, copy_card, write_card
from fairseq_ext.training.execution.inputs import named_inputs
from fairseq_ext.training.execution.processes import Job
from fairseq_ext.training.execution.stages import Stage, state_file
from fairseq_ext.training.flags import Flags
from fairseq_ext.training.linking import link_model, remove_parts
from fairseq_ext.training.systems import (
    Estimator,
    FinishedSystem,
    NeuralSystem,
    PhraseSystem,
    System,
    TranslatingSystem,
)
from fairseq_ext.training.verdict import Circumstances

if TYPE_CHECKING:
    from fairseq_ext.training.comparing import Comparison

Classifiers = Sequence[tuple[str, Path, Path]]

_USUAL_BEAM = 4
_SCORES = "validation.json"


def finish(
    runner: Runner,
    title: str,
    systems: Sequence[System],
    classifiers: Classifiers,
    options: Flags,
    given: frozenset[str],
    teacher: Path | None,
) -> None:
    """Keep the best system, test them all, and write and print the results.

    `options` are those of the script's `finish`, and `given` names the user's.
    """
    if estimators := [system for system in systems if isinstance(system, Estimator)]:
        advice = _finish_estimators(runner, title, estimators)
    else:
        translators = [system for system in systems if isinstance(system, TranslatingSystem)]
        advice = _finish_translators(
            runner, title, translators, classifiers, options, given, teacher
        )
    runner.folder.write_script()
    print("", (runner.folder.path / "results.md").read_text("utf-8"), advice, sep="\n")


def model_scores(out: Path) -> Scores:
    """Read the test scores that `finish` put in the card of a run's model."""
    return Scores(**read_json(state_file(out / "model", ".scores")))


def _finish_translators(
    runner: Runner,
    title: str,
    systems: Sequence[TranslatingSystem],
    classifiers: Classifiers,
    options: Flags,
    given: frozenset[str],
    teacher: Path | None,
) -> str:
    from fairseq_ext.training.comparing import AgainstParent
    from fairseq_ext.training.results import TranslationResults

    out, beam = runner.folder.path, options.get("--beam", int, _USUAL_BEAM)
    best, systems, comparison = _keep_best(runner, systems, beam, options.get("--lenpen", str, "1"))
    judged = None
    if "--verdict" in options and not (counts := Report.load(best.data)).handful:
        judged = best, Circumstances(counts.pairs["train"], given)

    search = "" if beam == _USUAL_BEAM else f" --beam {beam}"
    results = TranslationResults(
        systems,
        f"fairseq-ext translate{search}",
        "--own-tokens" in options,
        classifiers,
        comparison,
        judged,
    )
    settings = [title, *options.words, *(sorted(given - {"--out", "--cpu"}) if judged else ())]
    more = [checkpoint for *_, checkpoint in classifiers] + [out / _SCORES] * bool(comparison)
    table, report = out / "results.md", out / "report.html"
    # The table speaks of the chosen system, and another release may choose otherwise.
    with_choice = [*settings, str(systems.index(best))]
    _write(runner, table, partial(results.write_table, title, table), systems, with_choice, more)
    _write(runner, report, partial(results.write_report, report), systems, settings)
    if isinstance(best, FinishedSystem) and best.name == AgainstParent.old:
        copy_card(best.model, out / "model")
    else:
        scores = results.scores(best)
        write_json(state_file(out / "model", ".scores"), scores._asdict())
        write_card(out / "model", best.data, scores, teacher)
    model = shlex.quote(_as_argument(out / "model"))
    return f"To translate: fairseq-ext translate {model}{search} < input.txt"


def _keep_best(
    runner: Runner, systems: Sequence[TranslatingSystem], beam: int, lenpen: str
) -> tuple[TranslatingSystem, Sequence[TranslatingSystem], Comparison | None]:
    """Test every system, and make the best one the run's model.

    Returns that, the systems as the table lists them, and how the best new one compares with a
    finished one.
    """
    from fairseq_ext.training.comparing import AgainstHybrid, AgainstParent, compare

    out = runner.folder.path
    old = next((system for system in systems if isinstance(system, FinishedSystem)), None)
    new = [system for system in systems if system is not old]
    # Once a run has had a rival, its `transformer` is kept up to date.
    is_apart = old or state_file(out / "transformer", ".json").exists()
    is_tuned = old and old.name == AgainstParent.old
    model = out / ("tuned" if is_tuned else "transformer" if is_apart else "model")
    best = _export_and_test(runner, new, model, beam, lenpen) if new else None

    comparison = None
    if old:
        stage = Stage(old.hypotheses, ["test", str(beam)], named_inputs([old.model, old.data]))
        runner.run(f"Translating {old.hypotheses}", stage, partial(old.test, beam))
        if best:
            stage = Stage(
                out / _SCORES, ["compare", str(beam)], named_inputs([old.model, model, old.data])
            )
            job = partial(compare, old.model, model, old.data, beam, out / _SCORES)
            runner.run(f"Comparing with {old.model}", stage, job)
            comparison = (AgainstParent if is_tuned else AgainstHybrid).load(out / _SCORES)
        if not comparison or comparison.is_worse:
            best, model = old, old.model
        systems = [*[old] * max(len(new), 1), *new]  # It stands beside each seed.
    if model != out / "model":
        stage = Stage(out / "model", ["keep"], named_inputs([model]))
        runner.run(f"Keeping {out / 'model'}", stage, partial(link_model, model, out / "model"))
    remove_parts(out / "model")
    assert best
    return best, systems, comparison


def _export_and_test(
    runner: Runner, systems: Sequence[TranslatingSystem], model: Path, beam: int, lenpen: str
) -> TranslatingSystem:
    """Export the system that did best in validation to `model`, and return it."""
    best = _best(runner, systems)
    if isinstance(best, NeuralSystem):
        export = ["export", _as_argument(best.checkpoint), "--lenpen", lenpen]
    elif isinstance(best, PhraseSystem):
        export = ["smt", "export", "--config", _as_argument(best.config)]
    runner.run_command(
        ["fairseq-ext", *export, "--data", _as_argument(best.data), "--out", _as_argument(model)]
    )
    for system in systems:
        if isinstance(system, NeuralSystem):
            exported = model if system is best else None
            inputs = named_inputs(filter(None, [system.checkpoint, system.data, exported]))
            stage = Stage(system.hypotheses, ["test", str(beam), lenpen], inputs)
            job = partial(system.test, beam, float(lenpen), exported)
            runner.run(f"Translating {system.hypotheses}", stage, job)
    return best


def _finish_estimators(runner: Runner, title: str, systems: Sequence[Estimator]) -> str:
    from fairseq_ext.quality.folder import copy_estimator
    from fairseq_ext.training.results import write_estimators_table

    for system in systems:
        stage = Stage(system.predictions, ["estimate"], named_inputs([system.data, system.model]))
        runner.run(f"Predicting {system.predictions}", stage, system.test)
    best, model = _best(runner, systems), runner.folder.path / "model"
    stage = Stage(model, ["copy"], named_inputs([best.model]))
    runner.run(f"Keeping {model}", stage, partial(copy_estimator, best.model, model))
    table = runner.folder.path / "results.md"
    _write(runner, table, partial(write_estimators_table, systems, title, table), systems, [title])
    return (
        f"To score: fairseq-ext qe predict {shlex.quote(_as_argument(model))} --src FILE --mt FILE"
    )


def _best[Kind: System](runner: Runner, systems: Sequence[Kind]) -> Kind:
    """Choose the system that did best in validation, leaving out controls."""
    candidates = [system for system in systems if not system.is_control]
    if len(candidates) == 1:
        return candidates[0]
    scores = runner.processes.result_of(partial(_validation_scores, candidates))
    best = candidates[scores.index(max(scores))]
    print(f"Best in validation: {best.name}, in {best.folder}", flush=True)
    return best


def _validation_scores(systems: Sequence[System]) -> list[float]:
    return [system.validation_score() for system in systems]


def _write(
    runner: Runner,
    out: Path,
    job: Job,
    systems: Sequence[System],
    settings: Sequence[str],
    more: Sequence[Path] = (),
) -> None:
    """Run a stage that reads the results of all the systems."""
    inputs = named_inputs([*(path for system in systems for path in system.outputs), *more])
    names = [name for system in systems for name in (system.name, system.baseline)]
    runner.run(f"Writing {out}", Stage(out, ["results", *settings, *names], inputs), job)


def _as_argument(path: Path) -> str:
    """Write a path so that no command takes it for an option."""
    return f"./{path}" if str(path).startswith("-") else str(path)
