"""A deep biaffine parser (Dozat and Manning, 2017) over given word vectors."""

import numpy as np
import torch
from torch import Tensor, nn

from fairseq_ext.compat.stanza import standalone_module
from fairseq_ext.modules.dropout import Dropout

PairwiseBiaffineScorer = standalone_module("biaffine").PairwiseBiaffineScorer
chuliu_edmonds_one_root = standalone_module("chuliu_edmonds").chuliu_edmonds_one_root

_SIZE, _ARC_SIZE, _LABEL_SIZE = 400, 256, 64
_LSTM_LAYERS = 2
_DROPOUT, _WORD_DROPOUT = 0.33, 0.1
_FARTHEST = 15  # Arcs longer than this share one score for their length.


class BiaffineNetwork(nn.Module):
    """Scores arcs and labels from unpadded `batch × words × layers × C`. Position 0 is the root."""

    def __init__(self, input_size: int, labels: int) -> None:
        super().__init__()
        self.read = nn.Linear(input_size, _SIZE)
        self.root = nn.Parameter(torch.zeros(_SIZE))
        self.lstms = nn.ModuleList(
            nn.LSTM(_SIZE, _SIZE // 2, batch_first=True, bidirectional=True)
            for _ in range(_LSTM_LAYERS)
        )
        self.roles = nn.Linear(_SIZE, 2 * _ARC_SIZE + 2 * _LABEL_SIZE)
        self.arc = PairwiseBiaffineScorer(_ARC_SIZE, _ARC_SIZE, 1)
        self.reach = nn.Linear(_ARC_SIZE, 2 * _FARTHEST + 2, bias=False)
        # Stanza's scorer would score every label for every pair, when one head is enough.
        self.label = nn.Linear(_LABEL_SIZE + 1, (_LABEL_SIZE + 1) * labels, bias=False)
        for layer in (self.reach, self.label):
            nn.init.zeros_(layer.weight)
        self.dropout = Dropout(_DROPOUT)

    def loss(self, vectors: Tensor, heads: Tensor, labels: Tensor) -> Tensor:
        arcs, dependent, head = self._score_arcs(vectors)
        scored = (arcs[:, 1:], heads), (self._score_labels(dependent, head, heads), labels)
        losses = (
            nn.functional.cross_entropy(scores.flatten(0, 1), wanted.flatten(), reduction="sum")
            for scores, wanted in scored
        )
        return torch.stack(list(losses)).sum()

    def parse(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """Return the heads and labels, `batch × words`, of the best trees that have one root."""
        arcs, dependent, head = self._score_arcs(vectors)
        # The decoder keeps to one root only if the lowest score is negative.
        trees = map(chuliu_edmonds_one_root, (arcs.log_softmax(2) - 1).cpu().numpy())
        heads = torch.from_numpy(np.stack(list(trees)))[:, 1:].to(vectors.device)
        return heads, self._score_labels(dependent, head, heads).argmax(2)

    def _score_arcs(self, vectors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return scores `batch × dependents × heads`, and the two vectors for labelling."""
        x = self.read(self.dropout(nn.functional.layer_norm(vectors, vectors.shape[3:]).flatten(2)))
        if self.training:
            x = x * (torch.rand_like(x[..., :1]) > _WORD_DROPOUT)
        x = torch.cat([self.root.to(x.dtype).expand(len(x), 1, -1), x], 1)
        for lstm in self.lstms:
            x = x + lstm(self.dropout(x))[0]
        roles = self.dropout(nn.functional.leaky_relu(self.roles(self.dropout(x)), 0.1))
        dependent, head, *for_labels = roles.split([_ARC_SIZE] * 2 + [_LABEL_SIZE] * 2, 2)

        positions = torch.arange(x.size(1), device=x.device)
        offsets = positions - positions[:, None]
        reach = offsets.clamp(-_FARTHEST, _FARTHEST) + _FARTHEST + 1
        reach[:, 0] = 0
        arcs = self.arc(dependent, head).squeeze(3).float() / 4
        arcs = arcs + self.reach(dependent).float().gather(2, reach.expand(len(x), -1, -1))
        return arcs.masked_fill(offsets == 0, -torch.inf), for_labels[0], for_labels[1]

    def _score_labels(self, dependent: Tensor, head: Tensor, heads: Tensor) -> Tensor:
        """Score the labels of the arcs to `heads`, as `batch × words × labels`."""
        dependent, head = (nn.functional.pad(x, (0, 1), value=1) for x in (dependent, head))
        head = head.take_along_dim(heads[..., None], 1)
        maps = self.label(dependent[:, 1:]).unflatten(2, (_LABEL_SIZE + 1, -1))
        return (maps * head[..., None]).sum(2).float()
