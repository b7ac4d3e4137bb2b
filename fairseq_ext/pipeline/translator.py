"""Raw text in, raw text out."""

import os
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Self

import torch
from torch.nn.utils.rnn import pad_sequence

from fairseq_ext.errors import InputError
from fairseq_ext.pipeline import model_folder
from fairseq_ext.tasks.lowres_translation import LowResourceTranslationTask
from fairseq_ext.text.sentences import split_to_fit

_BATCH_TOKENS = 6000  # source tokens times the beam size


class Translator:
    """Translates with a model folder from `fairseq-ext export` or a recipe.

    >>> Translator.load("runs/demo/model").translate(["Tom likes tea."])
    ['汤姆喜欢茶。']
    """

    def __init__(self, task: LowResourceTranslationTask, model: torch.nn.Module, device: str):
        self._task = task
        self._model = model.to(device)
        self._device = device

    @classmethod
    def load(cls, path: str | os.PathLike[str], device: str | None = None) -> Self:
        """`device` is a torch device; by default a GPU if there is one."""
        device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        return cls(*model_folder.load(Path(path)), device)

    def translate(self, lines: Iterable[str], beam: int = 4, lenpen: float = 1.0) -> list[str]:
        """One translation for each line, in order. A blank line gives an empty one.

        A line longer than any the model has seen is translated sentence by sentence.
        """
        if isinstance(lines, str):
            raise TypeError("translate takes a list of lines, not one string")
        if beam < 1:
            raise InputError(f"the beam size must be at least 1, not {beam}")
        codec = self._task.codec
        parts = [split_to_fit(line, codec.source, codec.lengths.longest_source) for line in lines]
        settings = Namespace(beam=beam, lenpen=lenpen)
        generator = self._task.build_generator([self._model], settings)

        distinct = dict.fromkeys(tuple(part) for line in parts for part in line)
        found: dict[tuple[str, ...], str] = {}
        for batch in _batches(sorted(distinct, key=len, reverse=True), _BATCH_TOKENS // beam):
            found.update(zip(batch, self._search(generator, batch), strict=True))
        between = codec.target.language.sentence_separator
        return [between.join(found[tuple(part)] for part in line) for line in parts]

    @torch.inference_mode()
    def _search(self, generator: Any, batch: list[tuple[str, ...]]) -> list[str]:
        words = self._task.source_dictionary
        rows = [torch.tensor([*map(words.index, pieces), words.eos()]) for pieces in batch]
        tokens = pad_sequence(
            rows, batch_first=True, padding_value=words.pad(), padding_side="left"
        )
        tokens = tokens.to(self._device)
        sample = {
            "net_input": {"src_tokens": tokens, "src_lengths": (tokens != words.pad()).sum(1)}
        }
        found = self._task.inference_step(generator, [self._model], sample)
        return [self._task.hypothesis_text(hypotheses[0]) for hypotheses in found]


def _batches(longest_first: list[tuple[str, ...]], tokens: int) -> Iterator[list[tuple[str, ...]]]:
    rest = iter(longest_first)
    for longest in rest:
        yield [longest, *islice(rest, tokens // (len(longest) + 4))]
