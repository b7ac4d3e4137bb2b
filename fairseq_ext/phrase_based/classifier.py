"""Runs a trained `orientation` model on a table's rules, and measures its accuracy."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from omegaconf import OmegaConf

from fairseq_ext.data.phrase_examples import Examples, Layout
from fairseq_ext.errors import InputError
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.phrase_based.examples import describe, encode
from fairseq_ext.phrase_based.orientations import CLASSES, DIRECTIONS
from fairseq_ext.phrase_based.rebuilding import Predictor
from fairseq_ext.phrase_based.vectors import Vectors
from fairseq_ext.tasks.checkpoints import read_checkpoint
from fairseq_ext.tasks.orientation import OrientationConfig, OrientationTask, predict


class Classifier:
    def __init__(self, checkpoint: Path) -> None:
        self._path = checkpoint
        state = read_checkpoint(checkpoint)
        self.layout = Layout.from_dict(state.get("task_state"), checkpoint)
        task = OrientationTask(OrientationConfig(), self.layout)
        settings = state["cfg"]["model"]
        self._model = task.build_model(
            OmegaConf.create(settings) if isinstance(settings, dict) else settings
        ).eval()
        self._model.load_state_dict(state["model"])

    def predictor(self, sides: Sequence[Vectors]) -> Predictor:
        if len(sides) != len(self.layout.sides):
            advice = "give" if len(sides) == 1 else "leave out"
            raise InputError(f"{self._path}: {advice} --source-vectors, as for its examples")
        if describe(sides) != self.layout.sides:
            raise InputError(f"{self._path} was trained on other vectors")
        return lambda rules: predict(self._model, encode(sides, rules.targets, rules.sources))

    def confusions(self, examples: Path) -> Array:
        """Count the test split's results, as `directions × true classes × predicted classes`."""
        if Layout.load(examples) != self.layout:
            raise InputError(f"{self._path} was trained on other examples than {examples}")
        test = Examples.load(examples, "test")
        counts = np.zeros((2, self.layout.classes, self.layout.classes))
        predicted = predict(self._model, test.sides)
        np.add.at(counts, (np.array([0, 1]), test.labels.argmax(2), predicted.argmax(2)), 1)
        return counts


def accuracy_table(classifiers: Sequence[tuple[str, Path, Path]]) -> str:
    """Tabulate the accuracy of each (name, examples, checkpoint), with a row for each direction."""
    rows = []
    for name, examples, checkpoint in classifiers:
        confusions = Classifier(checkpoint).confusions(examples)
        for direction, counts in zip(DIRECTIONS, confusions, strict=True):
            sizes, right = counts.sum(axis=1), counts.diagonal()
            recalls = {
                label: 100 * hits / size
                for label, hits, size in zip(CLASSES[len(sizes)], right, sizes, strict=True)
                if size
            }
            by_class = ", ".join(f"{label} {recall:.1f}" for label, recall in recalls.items())
            overall = 100 * np.array([right.sum(), sizes.max()]) / sizes.sum()
            figures = [np.mean([*recalls.values()]), *overall]
            rows.append([name, direction, by_class, *(f"{figure:.1f}" for figure in figures)])
    header = ["classifier", "direction", "% right by class", "mean", "all", "majority baseline"]
    return markdown_table(header, rows)
