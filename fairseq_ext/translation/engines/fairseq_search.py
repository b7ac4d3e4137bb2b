"""A model folder, searched by fairseq."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import torch

from fairseq_ext.modules.precision import default_device
from fairseq_ext.tasks.loading import WEIGHTS, load_checkpoint
from fairseq_ext.text.codec import Pieces

_BATCH_TOKENS = 6000  # source tokens times the beam size


class NeuralModel:
    def __init__(self, folder: Path, device: str | None) -> None:
        self._device = default_device(device)
        self._task, model = load_checkpoint(folder / WEIGHTS, folder)
        self._task.device = device
        self._models = [model.to(self._device)]
        self.codec = self._task.codec

    def search(self, sentences: list[Pieces], beam: int, lenpen: float) -> list[list[str]]:
        generator = self._task.build_generator(self._models, Namespace(beam=beam, lenpen=lenpen))
        best = {}
        for batch in _batches(sorted(sentences, key=len, reverse=True), _BATCH_TOKENS // beam):
            inputs = self._task.source_sample(batch)["net_input"]
            sample = {"net_input": {name: inputs[name].to(self._device) for name in inputs}}
            with torch.inference_mode():
                found = self._task.inference_step(generator, self._models, sample)
            for pieces, hypotheses in zip(batch, found, strict=True):
                best[pieces] = self._task.best_pieces(hypotheses)
        return [best[pieces] for pieces in sentences]


def _batches(longest_first: list[Pieces], tokens: int) -> Iterator[list[Pieces]]:
    rest = iter(longest_first)
    for longest in rest:
        yield [longest, *islice(rest, tokens // (len(longest) + 4))]
