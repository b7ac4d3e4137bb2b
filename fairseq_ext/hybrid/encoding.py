"""Gives each of our pieces a vector from a pretrained encoder, which cuts text in its own way."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from fairseq_ext.hybrid.corpus import spelling
from fairseq_ext.modules.batches import equal_batches
from fairseq_ext.pretrained.encoder import Framed, PretrainedEncoder, padded_width
from fairseq_ext.text.codec import Rules

_BATCH_PIECES = 1024


class PieceEncoder(PretrainedEncoder):
    @torch.no_grad()
    def vectors(self, sentences: Sequence[Sequence[str]], rules: Rules) -> list[Tensor]:
        """Return `pieces and two marks × C` for each sentence, from the top layer.

        A piece's vector is the mean over its letters, of the encoder's piece that each is in.
        """
        cuts = [self._cut([spelling(rules, piece) for piece in one]) for one in sentences]
        widths = [padded_width(len(pieces)) for (pieces, _), _ in cuts]
        found = {}
        batches = equal_batches(widths, _BATCH_PIECES)
        for batch in tqdm(batches, "encoding", delay=2, leave=False, disable=None):
            states = self([cuts[number][0] for number in batch], [self.depth])[:, :, 0].cpu()
            for number, rows in zip(batch, states, strict=True):
                shares = cuts[number][1]
                found[number] = (shares @ rows[: shares.size(1)]).bfloat16()
        return [found[number] for number in range(len(sentences))]

    def _cut(self, spellings: list[str]) -> tuple[Framed, Tensor]:
        """Cut a sentence for the encoder. Also return the share of its pieces in each of ours."""
        encoded = self._tokenizer.encode("".join(spellings))
        pieces = encoded.ids[: self.most_pieces]
        starts, ends = np.array(encoded.offsets[: len(pieces)]).T
        edges = np.cumsum([0, *map(len, spellings)])[:, None]
        shared = (np.minimum(edges[1:], ends) - np.maximum(edges[:-1], starts)).clip(min=0)
        marks = np.eye(len(pieces))[[0, -1]]
        shares = [marks[:1], shared / shared.sum(axis=1, keepdims=True).clip(min=1), marks[1:]]
        return (pieces, list(range(len(pieces)))), torch.tensor(np.concatenate(shares)).float()
