"""A stage of a recipe: a command that runs only if it, its inputs or its output have changed."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

import xxhash

from fairseq_ext.errors import InputError, loading
from fairseq_ext.storage import MANIFEST, checksum, read_json, replacing, write_json
from fairseq_ext.training.execution import version1
from fairseq_ext.training.execution.inputs import Inputs, files_in, value_of

STATE_FOLDER = ".stages"
BEST, LAST = "checkpoint_best.pt", "checkpoint_last.pt"


@dataclass(frozen=True)
class Record:
    """What is remembered of a stage, in `.stages/OUTPUT.json` beside its output."""

    #: A digest of the command and of the content of its inputs.
    key: str
    #: The libraries that ran it.
    versions: str = "an earlier release of fairseq-ext"
    #: The checksum of each file that it wrote, or None until it has finished.
    files: dict[str, str] | None = None


def state_file(output: Path, suffix: str) -> Path:
    return output.parent / STATE_FOLDER / f"{output.name}{suffix}"


def check_ours(output: Path) -> None:
    """Raise if something that no recipe wrote is in the place of a stage's output."""
    is_empty = output.is_dir() and not any(output.iterdir())
    if os.path.lexists(output) and not is_empty and not state_file(output, ".json").exists():
        raise InputError(f"{output} was not written by a recipe; choose another --out")


@dataclass
class Stage:
    #: The file or folder that the command writes.
    output: Path
    command: Sequence[str]
    inputs: Inputs
    #: Whatever else the output depends on.
    settings: Sequence[str] = ()

    @property
    def log(self) -> Path:
        return state_file(self.output, ".log")

    def run(self, work: Callable[[], None], tell: Callable[[str], None], versions: str) -> Record:
        """Call `work` unless the output is up to date, and remember it if that returns."""
        check_ours(self.output)
        record = self._recall()
        if record.key != self._key:
            record = self._switch_from(record, tell)
        if self._is_whole(record, tell):
            tell("up to date")
            return record
        self._remember(Record(self._key, versions))
        work()
        self._finish()
        return self._remember(Record(self._key, versions, self._checksums()))

    def _switch_from(self, earlier: Record, tell: Callable[[str], None]) -> Record:
        """Turn from the work of another command, or of none, to that of this one."""
        self.log.unlink(missing_ok=True)
        return Record(self._key)

    def _is_whole(self, record: Record, tell: Callable[[str], None]) -> bool:
        if record.files is None or not self.output.exists():
            return False
        found = self._checksums()
        if changed := [name for name in record.files if found.get(name) != record.files[name]]:
            tell(f"{changed[0]} has changed since it was written, so it is written again")
        return not changed

    def _finish(self) -> None:
        """Tidy up after the command has succeeded."""

    def _checksums(self) -> dict[str, str]:
        return {file.name: checksum(file) for file in files_in(self.output)}

    @cached_property
    def _key(self) -> str:
        """Digest the command, its settings and its inputs' content.

        Paths are left out, so that the run's folder and the corpus can move.
        """
        digests = {word: _content(files) for word, files in self.inputs.items()}

        def portable(word: str) -> str:
            value = value_of(word)
            is_path = value in digests or self._is_output(value)
            return word.removesuffix(value) + digests.get(value, "") if is_path else word

        return _digest([*map(portable, [*self.command, *self.settings]), *digests.values()])

    def _is_output(self, word: str) -> bool:
        return bool(word) and Path(word) in (self.output, self.output.parent)

    def _recall(self) -> Record:
        path = state_file(self.output, ".json")
        if not path.exists():
            return Record("")
        with loading(str(path)):
            stored = read_json(path)
            return Record(**stored) if "key" in stored else self._adopt(stored) or Record("")

    def _adopt(self, released: dict[str, str]) -> Record | None:
        """Restate a record of version 0.1, if it is one of this very work."""
        if not version1.is_same_work(released, self.command, self.inputs):
            return None
        finished = version1.is_finished(released, self.output)
        return self._remember(Record(self._key, files=self._checksums() if finished else None))

    def _remember(self, record: Record) -> Record:
        write_json(state_file(self.output, ".json"), asdict(record))
        return record


class PlanningStage(Stage):
    """Writes a file that might come out otherwise next time, so an edit is undone from a copy."""

    def _is_whole(self, record: Record, tell: Callable[[str], None]) -> bool:
        copy = state_file(self.output, ".copy")
        if record.files and copy.exists() and self._checksums() != record.files:
            tell(f"{self.output.name} had changed, and is restored; give your own flags after --")
            shutil.copyfile(copy, self.output)
        return super()._is_whole(record, tell)

    def _finish(self) -> None:
        shutil.copyfile(self.output, state_file(self.output, ".copy"))


class TrainingStage(Stage):
    """Writes checkpoints, which are too costly to lose or to make again without need."""

    def _switch_from(self, earlier: Record, tell: Callable[[str], None]) -> Record:
        """Shelve the checkpoints of other settings, and bring back any shelved for these.

        Training must not resume from them, but a mistyped flag mustn't cost them either.
        """
        if earlier.key:
            shelf = self._shelves / earlier.key
            write_json(shelf / "record.json", asdict(earlier))
            _move_checkpoints(self.output, shelf)
            if self.log.exists():
                self.log.replace(shelf / self.log.name)
        elif any(self.output.glob("checkpoint*.pt")):  # Version 0.1 trained them.
            places = (self.output.with_name(f"{self.output.name}-old{n or ''}") for n in count())
            kept = next(place for place in places if not place.exists())
            write_json(kept / "record.json", read_json(state_file(self.output, ".json")))
            _move_checkpoints(self.output, kept)
            tell(f"the checkpoints of the earlier run are kept in {kept}")
        for shelf in version1.shelves(self.output):
            if record := self._adopt(read_json(shelf / "record.json")):
                _move_checkpoints(shelf, self.output)
                (shelf / "record.json").unlink()
                return record
        shelved = self._shelves / self._key / "record.json"
        return self._remember(
            Record(**read_json(shelved)) if shelved.exists() else Record(self._key)
        )

    def _is_whole(self, record: Record, tell: Callable[[str], None]) -> bool:
        """Restore shelved or missing checkpoints, and say whether training has finished.

        A checkpoint that was replaced, say by an average, is its owner's choice, and stays.
        """
        if (shelf := self._shelves / self._key).exists():
            _move_checkpoints(shelf, self.output)
            if (shelf / self.log.name).exists():
                (shelf / self.log.name).replace(self.log)
        best, last = self.output / BEST, self.output / LAST
        if record.files is not None and best.exists():
            return True
        # Without the last, fairseq would start afresh and overwrite the best.
        for missing, other in ((last, best), (best, last)):
            if other.exists() and not missing.exists():
                tell(f"{missing.name} is missing, so a copy of {other.name} takes its place")
                with replacing(missing) as partial:
                    shutil.copyfile(other, partial)
        return record.files is not None and best.exists()

    def _finish(self) -> None:
        shutil.rmtree(self._shelves, ignore_errors=True)

    def _checksums(self) -> dict[str, str]:
        return {}

    @property
    def _shelves(self) -> Path:
        return state_file(self.output, ".shelved")


def _move_checkpoints(source: Path, destination: Path) -> None:
    destination.mkdir(parents=True, exist_ok=True)
    for checkpoint in list(source.glob("checkpoint*.pt")):
        shutil.move(checkpoint, destination / checkpoint.name)


def _content(files: Sequence[Path]) -> str:
    """Digest the files that one word names. A pipe can be read only once, so it counts as new."""
    if any(file.name == MANIFEST for file in files):  # These two may spell out the corpus's path.
        files = [file for file in files if file.name not in (MANIFEST, "dropped.tsv")]
    return _digest(checksum(file) if file.is_file() else uuid.uuid4().hex for file in files)


def _digest(words: Iterable[str]) -> str:
    return xxhash.xxh3_128_hexdigest(os.fsencode("\0".join(words)))
