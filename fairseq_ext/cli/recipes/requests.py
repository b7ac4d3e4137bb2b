"""What a recipe's script can ask for. `recipes/_common.sh` has a function for each request."""

import math
import time
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from fairseq_ext.cli.recipes.both_ways import run_both_ways
from fairseq_ext.cli.recipes.finishing import finish
from fairseq_ext.cli.recipes.options import UsageError, describe, parse_options
from fairseq_ext.cli.recipes.running import PREPROCESSORS, Runner
from fairseq_ext.cli.recipes.texts import read_dictionaries, read_sentences, read_target_texts
from fairseq_ext.corpus.report import Report
from fairseq_ext.errors import InputError
from fairseq_ext.storage import MANIFEST, check_folder
from fairseq_ext.training.budget import (
    hybrid_effort,
    promising_systems,
    quickest_hybrid,
    transformer_pace,
)
from fairseq_ext.training.execution.folder import RunFolder
from fairseq_ext.training.execution.inputs import inputs_of_program, named_inputs
from fairseq_ext.training.execution.processes import Processes
from fairseq_ext.training.execution.stages import BEST, PlanningStage, Stage
from fairseq_ext.training.flags import Flags
from fairseq_ext.training.planner import Plan
from fairseq_ext.training.schedule import Schedule, count_tokens
from fairseq_ext.training.systems import (
    Estimator,
    FinishedSystem,
    NeuralSystem,
    PhraseSystem,
    System,
)
from fairseq_ext.translation.directions import choose_direction

#: Shell arrays for the script, by name.
Variables = dict[str, list[str]]

_KINDS: dict[str, Callable[..., System]] = {
    "neural": NeuralSystem,
    "phrase_based": PhraseSystem,
    "estimator": Estimator,
}
_MODELS = ("model", "tuned", "transformer", "hybrid/model")  # that a run may write


class Requests:
    """Answers a script. Each public method after `answer` is a request, and returns variables."""

    def __init__(self, script: Path, words: Sequence[str], command: Sequence[str]) -> None:
        self.processes, self._started = Processes(), time.monotonic()
        self._script, self._words, self._command = script, words, command
        self._systems: list[System] = []
        self._teacher: Path | None = None
        self._classifiers: dict[str, tuple[str, Path, Path]] = {}

    def answer(self, request: Sequence[str]) -> Variables:
        name, *words = request
        if not hasattr(self, name):
            raise UsageError(f"a recipe can't ask for {name!r}")
        return getattr(self, name)(*words) or {}

    # Options

    def read_options(self, preprocessor: str) -> Variables:
        prepare = PREPROCESSORS[preprocessor]
        if {"-h", "--help"} & {*self._words}:
            print(describe(self._script, prepare))
            raise SystemExit
        self._options = options = parse_options(self._script, self._words, prepare)
        self.at_most_one("--epochs", "--updates")
        user, corpus = options.user_flags, options.corpus
        command = [*self._command, *options.repeated_words]
        folder = RunFolder(Path(options.one("out")), command, user.words)
        try:
            folder.check()
        except InputError as error:
            raise UsageError(str(error)) from None
        self._runner, self._untaken = Runner(folder, self.processes, user), user
        for flag in user.repeated():
            print(f"{flag} is given twice after --, and fairseq takes the last.")
        encodings = [corpus.encoding] if isinstance(corpus.encoding, str) else corpus.encoding
        return options.values | {
            "given": sorted(options.given),
            "corpus_options": options.corpus_words,
            "user_flags": user.words,
            "source_lang": [corpus.source_lang],
            "target_lang": [corpus.target_lang],
            "source_encoding": [encodings[0]],
            "target_encoding": [encodings[-1]],
        }

    def at_most_one(self, *names: str) -> None:
        if len(self._options.given.intersection(names)) > 1:
            raise UsageError(f"give only one of {', '.join(names[:-1])} and {names[-1]}")

    def sets_itself(self, *names: str) -> None:
        for name in names:
            if name in self._options.given or name in self._options.user_flags:
                raise UsageError(f"this recipe sets {name} itself")

    def take_flags(self, variable: str, *patterns: str) -> Variables:
        """Move the user's flags that match from `user_flags` to a variable of their own."""
        taken, others = self._untaken.split(
            lambda name: any(fnmatchcase(name, pattern) for pattern in patterns)
        )
        self._untaken = Flags(others)
        return {variable: taken, "user_flags": others}

    def read_flag(self, variable: str, flag: str, default: str) -> Variables:
        return {variable: [str(self._options.user_flags.get(flag, int, int(default)))]}

    # Stages

    def stage(self, *command: str) -> None:
        self._runner.run_command(command)

    def same_test_sets(self, *folders: str) -> None:
        from fairseq_ext.corpus.references import shared_references

        shared_references(list(map(Path, folders)))

    def schedule(self, data: str, usual_epochs: str) -> Variables:
        schedule = Schedule(Path(data), self._options.user_flags)
        return {"schedule": schedule.flags(schedule.length(int(usual_epochs), *self._length))}

    def plan(self, folder: str, *words: str) -> Variables:
        """Take the planner's options, then `--` and the fairseq-train command to complete."""
        own, command = Flags(words[: words.index("--")]), words[words.index("--") + 1 :]
        options, out = self._options, Path(folder, "flags.txt")
        minutes, user = options.one("minutes"), options.user_flags
        plan = Plan(
            data=Path(command[1]),
            command=command,
            user=user,
            length=self._length,
            minutes=own.get("--share", float, 1.0) * self._seconds_left / 60 if minutes else 0,
            models=own.get("--runs", int, 1),
            parent=own.get("--from", Path, None),
            is_distilling="--distil" in own,
        )
        given = (name for name in ("epochs", "updates", "minutes") if options.one(name))
        length = [f"--{name}={options.one(name)}" for name in given]
        described = ["plan", command[1], *own.words, *length, "--flags", *user.words]
        stage = PlanningStage(out, described, inputs_of_program(described), settings=command)
        job = partial(plan.write, out)
        self._runner.run(f"Planning {out}", stage, job, imports_fairseq=True)
        return {"planned": out.read_text("utf-8").splitlines()}

    def promising_systems(self, variable: str, data: str, share: str) -> Variables:
        """Set a variable to the systems that are worth building in this share of `--minutes`."""
        seconds = float(share) * self._seconds
        if math.isfinite(seconds):
            self.processes.import_fairseq()
            seconds *= self.processes.result_of(transformer_pace)
        return {variable: promising_systems(count_tokens(Path(data), "train"), seconds)}

    def hybrid_effort(self, data: str, share: str, encoder: str) -> Variables:
        """Set `views`, `samplers`, `passes` and `rounds` for this share of `--minutes`."""
        train, valid = (count_tokens(Path(data), split) for split in ("train", "valid"))
        if (least := quickest_hybrid(train, valid)) > self._seconds:
            print(f"This will overrun --minutes: a hybrid needs about {least / 60:.1f} minutes.")
        effort = hybrid_effort(train, valid, float(share) * self._seconds, bool(encoder))
        return {
            name: [str(n)]
            for name, n in zip(("views", "samplers", "passes", "rounds"), effort, strict=True)
        }

    def both_ways(self) -> None:
        """Run the recipe for each direction, and join the two models."""
        run_both_ways(self._runner, self._command, self._options)

    def find_model(self, option: str, name: str) -> Variables:
        """Set `engine` to that of a model folder, or to nothing if `name` must be imported."""
        folder, out = Path(name), Path(self._options.one("out"))
        if folder.resolve() in [(out / own).resolve() for own in _MODELS]:
            raise UsageError(f"{option} would be overwritten; choose another --out")
        is_published = (folder / "config.json").is_file() or not folder.exists()
        if is_published and not (folder / MANIFEST).exists():
            return {"engine": [""]}
        kind = check_folder(folder, "model").model
        assert kind
        corpus = self._options.corpus
        choose_direction(folder, kind.directions, corpus.source_lang, corpus.target_lang)
        return {"engine": [kind.engine]}

    def read_sentences(self, out: str, data: str, side: str, encoding: str, *texts: str) -> None:
        read_sentences(self._runner, Path(out), Path(data), side, encoding, texts)

    def read_target_texts(self, folder: str, data: str, encoding: str) -> Variables:
        """Set `texts` to files with the usable sentences of `--mono` and `--also`."""
        has_texts = not self._options.given.isdisjoint(["--mono", "--also"])
        if has_texts and Report.load(Path(data)).handful:
            raise InputError("there are too few pairs to back-translate --mono or --also with")
        files = read_target_texts(self._runner, self._options, Path(folder), Path(data), encoding)
        return {"texts": list(map(str, files))}

    def read_dictionaries(self, folder: str) -> Variables:
        """Set `dictionary` to copies of the user's, so that a bad one is found at once."""
        return {
            "dictionary": list(
                map(str, read_dictionaries(self._runner, self._options, Path(folder)))
            )
        }

    def translate(
        self, out: str, model: str, source: str, target: str, beam: str, share: str, *texts: str
    ) -> None:
        """Translate `texts` with a model, into synthetic pairs.

        Under `--minutes`, stop after this `share` of the time that is left.
        """
        from fairseq_ext.training.synthetic import translate_into_pairs

        described = [
            "translate",
            model,
            *texts,
            beam,
            *filter(None, [self._options.one("minutes")]),
        ]
        job = partial(
            translate_into_pairs, Path(model), list(map(Path, texts)), source, target, int(beam)
        )
        self._runner.run(
            f"Translating {', '.join(texts)}",
            Stage(Path(out), described, named_inputs([model, *texts])),
            partial(job, float(share) * self._seconds_left, Path(out)),
        )

    # Results

    def add_result(self, kind: str, name: str, data: str, folder: str, *options: str) -> None:
        if kind not in _KINDS:
            raise UsageError(f"add_result takes {'|'.join(_KINDS)}, not {kind!r}")
        flags = Flags(options)
        baseline, is_control = flags.get("--baseline", str, ""), "--control" in flags
        self._systems.append(_KINDS[kind](name, Path(data), Path(folder), baseline, is_control))

    def add_rival(self, name: str, data: str, model: str) -> None:
        out = self._runner.folder.path
        self._systems.append(FinishedSystem(name, Path(data), out, model=Path(model)))

    def add_teacher(self, model: str) -> None:
        """Name a model folder whose licence may bind the run's model."""
        self._teacher = Path(model)

    def add_classifier(self, name: str, examples: str, folder: str) -> None:
        """Enter a classifier in the table of accuracy, which has only its first seed."""
        checkpoint = Path(folder, "checkpoints", BEST)
        self._classifiers.setdefault(name, (name, Path(examples), checkpoint))

    def finish(self, *options: str) -> None:
        if all(system.is_control for system in self._systems):
            raise UsageError("finish needs a system from add_result that is not a --control")
        title = f"Recipe {self._script.stem}, {self._options.one('preset')} preset: test scores"
        classifiers = list(self._classifiers.values())
        given = frozenset(self._options.given)
        finish(
            self._runner, title, self._systems, classifiers, Flags(options), given, self._teacher
        )

    @property
    def _seconds(self) -> float:
        """The whole of `--minutes`, or infinity."""
        return 60 * float(self._options.one("minutes") or math.inf)

    @property
    def _seconds_left(self) -> float:
        """What is left of `--minutes`: at least a tenth, since earlier stages may overrun."""
        return max(self._seconds - (time.monotonic() - self._started), self._seconds / 10)

    @property
    def _length(self) -> tuple[int | None, int | None]:
        epochs, updates = map(self._options.one, ("epochs", "updates"))
        return int(epochs) if epochs else None, int(updates) if updates else None
