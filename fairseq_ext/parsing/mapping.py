"""An orthogonal map from one language's vectors to another's, with no dictionary and no trees
(Conneau et al., 2018; for contextual vectors, Schuster et al., 2019).

A discriminator learns to tell mapped words from the other language's, and the map learns to
fool it. Procrustes then refines the map on the words that have become each other's nearest
neighbours. Of all the maps met on the way, the one whose neighbours are closest is kept.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

_ANCHORS, _LEAST_COUNT = 3000, 3
_ROUNDS, _STEPS_IN_A_ROUND, _REFINEMENTS = 5, 200, 5
_BATCH, _HIDDEN = 128, 256
_NEIGHBOURS = 10


def anchors(sentences: Sequence[list[str]], vectors: Sequence[Tensor]) -> Tensor:
    """Average the vectors of each frequent word, as `words × layers × C`."""
    words = [word.lower() for sentence in sentences for word in sentence]
    frequent = [pair for pair in Counter(words).most_common(_ANCHORS) if pair[1] >= _LEAST_COUNT]
    rows = {word: row for row, (word, _) in enumerate(frequent)}
    sums = vectors[0].new_zeros(len(rows) + 1, *vectors[0].shape[1:], dtype=torch.float32)
    for sentence, found in zip(sentences, vectors, strict=True):
        places = [rows.get(word.lower(), len(rows)) for word in sentence]
        sums.index_add_(0, torch.tensor(places, device=sums.device), found.float())
    return sums[:-1] / sums.new_tensor([count for _, count in frequent])[:, None, None]


def learn_map(source: Tensor, target: Tensor) -> Tensor:
    """Learn an orthogonal W that takes `source @ W` near `target`. Both are `words × C`."""
    source, target = (nn.functional.normalize(side, dim=1) for side in (source, target))

    def closeness(mapping: Tensor) -> float:
        return _mutual_neighbours(source @ mapping, target)[2]

    maps = [max(_adversarial_maps(source, target), key=closeness)]
    for _ in range(_REFINEMENTS):
        rows, columns, _ = _mutual_neighbours(source @ maps[-1], target)
        # Directions that the pairs don't span stay as they were.
        maps.append(_nearest_rotation(source[rows].T @ target[columns] + 0.01 * maps[-1]))
    return max(maps, key=closeness)


def _adversarial_maps(source: Tensor, target: Tensor) -> Iterator[Tensor]:
    """Yield the map after each round of adversarial training.

    It starts from the identity, as a multilingual encoder has brought the languages close already.
    """
    size = source.size(1)
    mapping = torch.eye(size, device=source.device, requires_grad=True)
    judge = nn.Sequential(
        nn.Linear(size, _HIDDEN), nn.LeakyReLU(0.2), nn.Linear(_HIDDEN, _HIDDEN),
        nn.LeakyReLU(0.2), nn.Linear(_HIDDEN, 1),
    ).to(source.device)  # fmt: skip
    judging = torch.optim.Adam(judge.parameters(), 1e-3, betas=(0.5, 0.9))
    fooling = torch.optim.SGD([mapping], 0.1)

    def loss(words: Tensor, is_target: float) -> Tensor:
        scores = judge(words * size**0.5)
        return nn.functional.binary_cross_entropy_with_logits(
            scores, torch.full_like(scores, is_target)
        )

    yield mapping.detach().clone()
    for _ in range(_ROUNDS):
        for step in range(_STEPS_IN_A_ROUND):
            mapped = source[torch.randint(len(source), [_BATCH])] @ mapping
            real = target[torch.randint(len(target), [_BATCH])]
            judging.zero_grad()
            (loss(mapped.detach(), 0.1) + loss(real, 0.9)).backward()
            judging.step()
            fooling.zero_grad()
            loss(mapped, 0.9).backward()
            nn.utils.clip_grad_norm_([mapping], 1)  # Five such steps leave it nearly orthogonal.
            fooling.step()
            if step % 5 == 4:  # Newton's step towards the nearest orthogonal matrix
                mapping.data = (
                    1.5 * mapping.data - 0.5 * mapping.data @ mapping.data.T @ mapping.data
                )
        yield _nearest_rotation(mapping.detach())


def _nearest_rotation(matrix: Tensor) -> Tensor:
    left, _, right = torch.linalg.svd(matrix)
    return left @ right


def _mutual_neighbours(source: Tensor, target: Tensor) -> tuple[Tensor, Tensor, float]:
    """Find the pairs of words that are each other's nearest neighbours by CSLS.

    CSLS discounts words that are close to many. The third result is the mean cosine between every
    source word and its nearest neighbour.
    """
    cosine = source @ target.T
    nearest = min(_NEIGHBOURS, *cosine.shape)
    crowding = (cosine.topk(nearest, side).values.mean(side, keepdim=True) for side in (0, 1))
    scores = 2 * cosine - sum(crowding)
    words, choices = torch.arange(len(source), device=source.device), scores.argmax(1)
    mutual = scores.argmax(0)[choices] == words
    return words[mutual], choices[mutual], float(cosine[words, choices].mean())
