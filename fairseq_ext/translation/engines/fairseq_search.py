"""The `fairseq` engine: any registered architecture, in fp32."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import torch

from fairseq_ext.modules.precision import default_device
from fairseq_ext.tasks.loading import WEIGHTS, load_checkpoint
from fairseq_ext.translation.engines.base import Engine, Found, Pieces, Search
from fairseq_ext.translation.engines.codec_tokenizer import CodecTokenizer

_BATCH_TOKENS = {"cpu": 6000, "gpu": 40_000}  # source tokens times the beam size


def open_engine(
    folder: Path, direction: tuple[str, str], device: str | None, exact: bool
) -> Engine:
    return FairseqEngine(folder, device)


class FairseqEngine(Engine):
    def __init__(self, folder: Path, device: str | None) -> None:
        self._device = default_device(device)
        self._task, model = load_checkpoint(folder / WEIGHTS, folder)
        self._task.device = device
        self._models = [model.to(self._device)]
        self.tokenizer = CodecTokenizer(self._task.codec)

    def search(self, sources: list[Pieces], search: Search) -> list[list[Found]]:
        settings = Namespace(beam=search.beam, lenpen=self.length_penalty(search))
        # Only fairseq's own generator records attention.
        choice = {"seq_gen_cls": None} if search.attention else {}
        generator = self._task.build_generator(self._models, settings, **choice)
        ranked = {}
        tokens = _BATCH_TOKENS["cpu" if self._device.type == "cpu" else "gpu"] // search.beam
        for batch in _batches(sorted(sources, key=len, reverse=True), tokens):
            inputs = self._task.source_sample(batch)["net_input"]
            sample = {"net_input": {name: inputs[name].to(self._device) for name in inputs}}
            with torch.inference_mode():
                found = self._task.inference_step(generator, self._models, sample)
            for source, hypotheses in zip(batch, found, strict=True):
                ranked[source] = [self._convert(source, one) for one in hypotheses]
        return [ranked[source] for source in sources]

    def _convert(self, source: Pieces, hypothesis: dict[str, torch.Tensor]) -> Found:
        attention = hypothesis["attention"]  # source × target, with padding first and both ends
        return Found(
            self._task.best_pieces([hypothesis]),
            hypothesis["positional_scores"].sum().item(),
            attention[-len(source) - 1 :, :-1].T.tolist() if attention.numel() else (),
        )


def _batches(longest_first: list[Pieces], tokens: int) -> Iterator[list[Pieces]]:
    rest = iter(longest_first)
    for longest in rest:
        yield [longest, *islice(rest, tokens // (len(longest) + 4))]
