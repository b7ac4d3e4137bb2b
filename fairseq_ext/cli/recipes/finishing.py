"""A recipe's last stages: export the best system, test them all, and write the results."""

import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fairseq_ext.cli.recipes.running import Runner
from fairseq_ext.storage import read_json
from fairseq_ext.training.execution.inputs import named_inputs
from fairseq_ext.training.execution.processes import Job
from fairseq_ext.training.execution.stages import Stage, state_file
from fairseq_ext.training.flags import Flags
from fairseq_ext.training.systems import (
    Estimator,
    FinishedSystem,
    NeuralSystem,
    PhraseSystem,
    System,
    TranslatingSystem,
)
from fairseq_ext.training.verdict import Circumstances

Classifiers = Sequence[tuple[str, Path, Path]]

_USUAL_BEAM = 4


def finish(
    runner: Runner,
    title: str,
    systems: Sequence[System],
    classifiers: Classifiers,
    options: Flags,
    given: frozenset[str],
) -> None:
    """`options` are those of the script's `finish`, and `given` names the user's."""
    if estimators := [system for system in systems if isinstance(system, Estimator)]:
        advice = _finish_estimators(runner, title, estimators)
    else:
        translators = [system for system in systems if isinstance(system, TranslatingSystem)]
        advice = _finish_translators(runner, title, translators, classifiers, options, given)
    runner.folder.write_script()
    print("", (runner.folder.path / "results.md").read_text("utf-8"), advice, sep="\n")


def _finish_translators(
    runner: Runner,
    title: str,
    systems: Sequence[TranslatingSystem],
    classifiers: Classifiers,
    options: Flags,
    given: frozenset[str],
) -> str:
    from fairseq_ext.training.comparing import PARENT, PHRASES, Comparison, link_model
    from fairseq_ext.training.results import TranslationResults

    beam, lenpen = options.get("--beam", int, _USUAL_BEAM), options.get("--lenpen", str, "1")
    out = runner.folder.path
    parent, rival = (options.get(name, Path, None) for name in ("--parent", "--phrases"))
    best = _best(runner, systems)
    # Once a run has had a rival, its `transformer` is kept up to date.
    is_apart = rival or state_file(out / "transformer", ".json").exists()
    model = out / ("tuned" if parent else "transformer" if is_apart else "model")
    places = "--data", _word(best.data), "--out", _word(model)
    if isinstance(best, NeuralSystem):
        export = ["export", _word(best.checkpoint), "--lenpen", lenpen]
    elif isinstance(best, PhraseSystem):
        export = ["smt", "export", "--config", _word(best.config)]
    runner.run_command(["fairseq-ext", *export, *places])

    for system in systems:
        if isinstance(system, NeuralSystem):
            exported = model if system is best else None
            inputs = named_inputs(filter(None, [system.checkpoint, system.data, exported]))
            stage = Stage(system.hypotheses, ["test", str(beam), lenpen], inputs)
            job = partial(system.test, beam, float(lenpen), exported)
            runner.run(f"Translating {system.hypotheses}", stage, job)

    comparison = None
    if folder := parent or rival:
        old = FinishedSystem(PARENT if parent else PHRASES, best.data, out, model=folder)
        comparison = _compare(runner, old, model, beam)
        stage = Stage(old.hypotheses, ["test", str(beam)], named_inputs([folder, best.data]))
        runner.run(f"Translating {old.hypotheses}", stage, partial(old.test, beam))
        systems = [*[old] * len(systems), *systems]
        if Comparison.load(comparison).is_worse:
            best, model = old, folder
    if model != out / "model":
        kept, model = model, out / "model"
        stage = Stage(model, ["keep"], named_inputs([kept]))
        runner.run(f"Keeping {model}", stage, partial(link_model, kept, model))

    judged = None
    if "--verdict" in options and not (counts := read_json(best.data / "report.json"))["handful"]:
        assert isinstance(best, TranslatingSystem)
        judged = best, Circumstances(counts["pairs"]["train"], given)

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
    more = [*(checkpoint for *_, checkpoint in classifiers), *filter(None, [comparison])]
    table, report = out / "results.md", out / "report.html"
    _write(runner, table, partial(results.write_table, title, table), systems, settings, more)
    _write(runner, report, partial(results.write_report, report), systems, settings)
    return f"To translate: fairseq-ext translate {shlex.quote(_word(model))}{search} < input.txt"


def _compare(runner: Runner, old: FinishedSystem, new: Path, beam: int) -> Path:
    """Score both models on the validation set. Returns the comparison's file."""
    from fairseq_ext.training.comparing import compare

    scores = runner.folder.path / "validation.json"
    stage = Stage(scores, ["compare", str(beam)], named_inputs([old.model, new, old.data]))
    job = partial(compare, old.name, old.model, new, old.data, beam, scores)
    runner.run(f"Comparing with {old.model}", stage, job)
    return scores


def _finish_estimators(runner: Runner, title: str, systems: Sequence[Estimator]) -> str:
    from fairseq_ext.quality.folder import copy_estimator
    from fairseq_ext.training.results import write_estimators_table

    for system in systems:
        stage = Stage(system.predictions, ["estimate"], named_inputs([system.data, system.model]))
        runner.run(f"Predicting {system.predictions}", stage, system.test)
    best, model = _best(runner, systems), runner.folder.path / "model"
    assert isinstance(best, Estimator)
    stage = Stage(model, ["copy"], named_inputs([best.model]))
    runner.run(f"Keeping {model}", stage, partial(copy_estimator, best.model, model))
    table = runner.folder.path / "results.md"
    _write(runner, table, partial(write_estimators_table, systems, title, table), systems, [title])
    return f"To score: fairseq-ext qe predict {shlex.quote(_word(model))} --src FILE --mt FILE"


def _best(runner: Runner, systems: Sequence[System]) -> System:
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


def _word(path: Path) -> str:
    """Write a path so that no command takes it for an option."""
    return f"./{path}" if str(path).startswith("-") else str(path)
