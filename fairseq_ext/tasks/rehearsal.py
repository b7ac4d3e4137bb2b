"""Keeps a model from forgetting while it is fine-tuned, without the data that it was trained on.

The model translates strings of random words beside the new pairs, and is pulled towards the
distributions that its parent gives them (pseudo-rehearsal; Robins, 1995). The pull is zero until
the model starts to drift.
"""

import copy
import random
from argparse import Namespace
from itertools import accumulate
from typing import Any

import torch
from fairseq import utils
from fairseq.data.data_utils import collate_tokens
from torch import Tensor, nn

from fairseq_ext.tasks.lowres_translation import LowResourceTranslationTask
from fairseq_ext.text.codec import END_OF_SENTENCE, PAD

_LENGTHS = (2, 3, 4, 6, 8, 10, 12, 16, 20, 28)  # of the sources, in pieces
_BATCHES = 200  # that are made, and then repeated


class Rehearsal:
    def __init__(self, task: LowResourceTranslationTask, model: nn.Module, tokens: int) -> None:
        """`model` must still be the parent. Each batch has about `tokens` source pieces."""
        self._task, self._tokens = task, tokens
        shared = {id(buffer): buffer for buffer in model.buffers()}  # frozen weights
        self._parent = copy.deepcopy(model, shared).requires_grad_(False).eval()
        side = task.codec.source
        self._prefix = side.encode("")
        counts = {p: n for p, n in side.vocabulary.items() if not side.language.is_wrong_script(p)}
        self._pieces, self._odds = list(counts), list(accumulate(counts.values()))
        self._batches: dict[int, dict[str, Tensor]] = {}

    def divergence(self, model: nn.Module, update: int) -> Tensor:
        """The mean, over the target pieces of one batch, of KL(parent ‖ model)."""
        number = update % _BATCHES
        if number not in self._batches:
            self._batches[number] = self._make_batch(number, next(model.parameters()).device)
        inputs = self._batches[number]
        real = inputs["prev_output_tokens"] != PAD
        with torch.no_grad():
            wanted = self._parent(**inputs)[0][real].float().log_softmax(1)
        model.eval()  # Dropout alone would make the two differ.
        found = model(**inputs)[0][real].float().log_softmax(1)
        model.train()
        return nn.functional.kl_div(found, wanted, reduction="batchmean", log_target=True)

    @torch.no_grad()
    def _make_batch(self, number: int, device: torch.device) -> dict[str, Tensor]:
        rng, length = random.Random(number), _LENGTHS[number % len(_LENGTHS)]
        sources = [
            [*self._prefix, *rng.choices(self._pieces, cum_weights=self._odds, k=length)]
            for _ in range(max(self._tokens // (len(self._prefix) + length + 1), 1))
        ]
        sample = self._task.source_sample(sources)
        sample = utils.apply_to_sample(lambda tensor: tensor.to(device), sample)
        models: list[Any] = [self._parent.to(device)]
        generator = self._task.build_generator(models, Namespace(beam=1))
        generator.max_len = 2 * length + 5  # Nonsense tempts a model to go on and on.
        found = [own[0]["tokens"] for own in self._task.inference_step(generator, models, sample)]
        before = collate_tokens(found, PAD, END_OF_SENTENCE, move_eos_to_beginning=True)
        return sample["net_input"] | {"prev_output_tokens": before}
