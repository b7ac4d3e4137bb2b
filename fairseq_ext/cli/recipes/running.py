"""Runs a recipe's stages one after another, and shows their progress."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fairseq_ext.cli.main import build_parser, main
from fairseq_ext.cli.recipes.progress import Progress, tell
from fairseq_ext.errors import InputError
from fairseq_ext.training.execution.folder import RunFolder, versions
from fairseq_ext.training.execution.inputs import inputs_of_ours, inputs_of_program, named_inputs
from fairseq_ext.training.execution.processes import Job, JobFailed, Processes, command_job
from fairseq_ext.training.execution.stages import Record, Stage, TrainingStage
from fairseq_ext.training.flags import Flags, runnable

#: The `fairseq-ext` command whose options each script in `preprocess/` takes.
PREPROCESSORS = {
    "corpus.sh": ["prepare"],
    "trees.sh": ["parser", "train"],
    "alignments.sh": ["smt", "align"],
    "qe_features.sh": ["qe", "prepare"],
}
_VERBS = {"prepare": "Preparing", "train": "Training", "export": "Exporting", "tune": "Tuning"}


class StageFailed(Exception):
    """A stage's command failed. The message says why, and where its log is."""


class Runner:
    def __init__(self, folder: RunFolder, processes: Processes, user_flags: Flags) -> None:
        self.folder, self.processes, self._user_flags = folder, processes, user_flags

    def run(self, title: str, stage: Stage, job: Job, imports_fairseq: bool = False) -> Record:
        """Do the job unless the stage is up to date."""
        self.folder.lock()
        print(f"==> {title}", flush=True)

        def work() -> None:
            if imports_fairseq:
                self.processes.import_fairseq()
            progress = Progress(stage.command)
            try:
                with (
                    stage.log.open("a", encoding="utf-8", buffering=1) as log,
                    self.processes.output_of(job) as lines,
                ):
                    for line in lines:
                        print(line, file=log)
                        progress.show(line)
            except JobFailed:
                why = progress.last_words()
                raise StageFailed(f"{why}\nThe whole log is in {stage.log}") from None

        return stage.run(work, tell, versions())

    def run_command(self, command: Sequence[str]) -> None:
        """Run a command line as a stage. Its own options say what it reads and writes."""
        self.folder.lock()
        command = runnable(command, self._user_flags, self.processes)
        flags, job = Flags(command), command_job(command)
        is_fairseq = "--save-dir" in flags or "--results-path" in flags
        if "--save-dir" in flags:
            output = flags.get("--save-dir", Path, Path())
            stage: Stage = TrainingStage(output, command, inputs_of_program(command))
            title = f"Training {output}"
        elif "--results-path" in flags:
            name = f"generate-{flags.get('--gen-subset', str, 'test')}.txt"
            output = flags.get("--results-path", Path, Path()) / name
            stage, title = (
                Stage(output, command, inputs_of_program(command)),
                f"Generating {output}",
            )
        elif "--out" in flags:
            stage, title = _stage_of(command, flags.get("--out", Path, Path()))
            if command[0] == "fairseq-ext":
                job = partial(main, command[1:])
        else:
            raise InputError(
                f"{command[0]} needs --out, --save-dir or --results-path to be a stage"
            )
        self.folder.note(command, self.run(title, stage, job, is_fairseq).versions)


def _stage_of(command: Sequence[str], output: Path) -> tuple[Stage, str]:
    """Make the stage of a command that has an `--out`, and a title for it."""
    program, *words = command
    if program == "fairseq-ext":
        script = {}
    elif Path(program).name in PREPROCESSORS:
        script, words = named_inputs([program]), [*PREPROCESSORS[Path(program).name], *words]
    else:
        inputs = inputs_of_program(["", *command])
        inputs = {word: files for word, files in inputs.items() if Path(word) != output}
        return Stage(output, command, inputs), f"Writing {output}"
    args = build_parser().parse_args(words)
    inputs = script | inputs_of_ours(
        command, args, labelled=words[0] == "qe" and not vars(args).get("translator")
    )
    verb = next((_VERBS[word] for word in words[:2] if word in _VERBS), "Writing")
    return Stage(output, command, inputs), f"{verb} {output}"
