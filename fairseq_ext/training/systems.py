"""The kinds of system that a recipe trains: how each is judged, exported and tested."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from fairseq_ext.formats.lines import read_lines
from fairseq_ext.formats.output import save_lines
from fairseq_ext.hybrid import NOTES_FILE
from fairseq_ext.storage import check_folder, read_json, write_json, write_lines, writing_folder
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.training.execution.stages import BEST, state_file
from fairseq_ext.training.fairseq_output import read_history

#: For each chart, by its title and the unit of its horizontal axis, a system's points.
Curves = dict[tuple[str, str], list[tuple[float, float]]]

_HYPOTHESES = "test.hyp"


@dataclass(frozen=True)
class System(ABC):
    """What one seed of one system has left in its folder."""

    name: str
    data: Path
    folder: Path
    #: The name of the system that it should beat, if that isn't simply the first.
    baseline: str = ""
    #: Whether it is there only to compare with, and is never exported as the run's model.
    is_control: bool = False

    @abstractmethod
    def validation_score(self) -> float:
        """Return its best score in validation, signed so that more is better."""

    @property
    @abstractmethod
    def outputs(self) -> list[Path]:
        """The files and folders that its results are read from."""


class TranslatingSystem(System):
    @property
    @abstractmethod
    def hypotheses(self) -> Path:
        """The file with the exported model's translations of the test set."""

    @abstractmethod
    def curves(self) -> Curves: ...


class NeuralSystem(TranslatingSystem):
    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoints" / BEST

    @property
    def generated(self) -> Path:
        return self.folder / "generate-test.txt"

    @property
    def hypotheses(self) -> Path:
        return self.folder / _HYPOTHESES

    @property
    def outputs(self) -> list[Path]:
        return [self.data, self.checkpoint, self.generated, self.hypotheses]

    def validation_score(self) -> float:
        from fairseq_ext.tasks.checkpoints import read_checkpoint

        state = read_checkpoint(self.checkpoint)
        sign = 1 if state["cfg"]["checkpoint"]["maximize_best_checkpoint_metric"] else -1
        return sign * state["extra_state"]["val_loss"]

    def test(self, beam: int, lenpen: float, exported: Path | None) -> None:
        """Translate the test set with its exported model, or with a temporary export."""
        with TemporaryDirectory(dir=state_file(self.hypotheses, "").parent) as scratch:
            if not exported:
                from fairseq_ext.training.export import export

                export([self.checkpoint], self.data, Path(scratch), lenpen=lenpen)
            lines, _ = translate_test_set(exported or Path(scratch), self.data, beam)
        save_lines(self.hypotheses, lines)

    def curves(self) -> Curves:
        log = state_file(self.checkpoint.parent, ".log")
        lines = log.read_text("utf-8", "replace").split("\n") if log.exists() else []
        train = read_history(lines, "train_inner") or read_history(lines, "train")
        valid = read_history(lines, "valid")
        charts = {
            "Training loss": (train, "loss"),
            "Validation loss": (valid, "loss"),
            "Validation BLEU": (valid, "bleu"),
        }
        return {
            (title, "updates"): [(e.updates, e.figures[name]) for e in entries if name in e.figures]
            for title, (entries, name) in charts.items()
        }


@dataclass(frozen=True)
class FinishedSystem(TranslatingSystem):
    """A model folder that the new model is compared with."""

    model: Path = Path()

    @property
    def hypotheses(self) -> Path:
        return self.folder / f"{self.name}.hyp"

    @property
    def outputs(self) -> list[Path]:
        return [self.data, self.hypotheses, self.model / NOTES_FILE]

    def validation_score(self) -> float:
        raise NotImplementedError("`comparing` scores it")

    def test(self, beam: int) -> None:
        save_lines(self.hypotheses, translate_test_set(self.model, self.data, beam)[0])

    def curves(self) -> Curves:
        return {}

    def notes(self) -> list[list[str]]:
        """List the name of each extra input of a hybrid, with what became of it."""
        path = self.model / NOTES_FILE
        return read_json(path) if path.exists() else []


class PhraseSystem(TranslatingSystem):
    @property
    def config(self) -> Path:
        return self.folder / "tuning" / "moses.ini"

    @property
    def hypotheses(self) -> Path:
        return self.folder / "test" / _HYPOTHESES

    @property
    def outputs(self) -> list[Path]:
        return [self.data, self.config.parent, self.hypotheses.parent]

    def validation_score(self) -> float:
        return max(self._tuning_bleu())

    def cells(self) -> dict[str, str]:
        report, rounds = read_json(self.folder / "test" / "report.json"), self._tuning_bleu()
        return {
            "valid BLEU": f"{rounds[0]:.2f} → {max(rounds):.2f}",
            "rules": f"{report['rules']:,}",
            "sentences/s": f"{report['sentences_per_second']:,.0f}",
        }

    def curves(self) -> Curves:
        return {("Validation BLEU", "rounds of tuning"): list(enumerate(self._tuning_bleu()))}

    def _tuning_bleu(self) -> list[float]:
        from fairseq_ext.phrase_based.results import tuning_bleu

        return tuning_bleu(self.config.parent)


class Estimator(System):
    @property
    def model(self) -> Path:
        return self.folder / "model"

    @property
    def predictions(self) -> Path:
        return self.folder / "predictions.json"

    @property
    def outputs(self) -> list[Path]:
        return [self.predictions]

    def validation_score(self) -> float:
        import numpy as np

        from fairseq_ext.evaluation.correlation import pearson

        return pearson(*map(np.array, read_json(self.predictions)["valid"].values()))

    def test(self) -> None:
        from fairseq_ext.quality.results import predict_held_out

        predict_held_out(self.model, self.data, self.predictions)


def translate_test_set(model: Path, data: Path, beam: int = 4) -> tuple[list[str], float]:
    """Translate as `fairseq-ext translate` does. Also return the sentences for each CPU second."""
    from fairseq_ext.translation.translator import Translator

    codec, translator = TextCodec.load(data), Translator.load(model)
    lines = read_lines(codec.text_file("test", codec.source))
    translator.translate(lines[:1], beam)  # This loads compiled code, which is not to be timed.
    start = time.process_time()
    translations = translator.translate(lines, beam)
    return translations, len(lines) / (time.process_time() - start)


def run_phrase_test(ini: Path, data: Path, out: Path) -> None:
    """Export a phrase-based system for a moment, and write its translations of the test set."""
    from fairseq_ext.phrase_based.export import export
    from fairseq_ext.phrase_based.moses_ini import read_config
    from fairseq_ext.phrase_based.rows import count_rules

    check_folder(data, "data")
    table = read_config(ini).reordering
    with writing_folder(out, "test") as folder:
        with TemporaryDirectory(dir=folder) as model:
            export(ini, data, Path(model))
            lines, speed = translate_test_set(Path(model), data)
        write_lines(folder / _HYPOTHESES, lines)
        rules = count_rules(table.path) if table else 0
        write_json(
            folder / "report.json", {"rules": rules, "sentences_per_second": round(speed, 1)}
        )
