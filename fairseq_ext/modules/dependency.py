"""Weights for attention scores from a dependency tree (Zhang, Wen and Wang, after
Bugliarello and Okazaki, 2020).

For position t, let a be the head of its word, p the mean position of a's pieces, and l the
number of edges between a and the word at position j:

    D[t, j] = N(j; p, σ²) · (λ1 + λ2·[l ≤ 2] + λ3·[l ≤ 1])
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from fairseq_ext.errors import InputError
from fairseq_ext.text.trees import depths, piece_links

DEFAULT_LAMBDAS = (0.15, 0.20, 0.65)
_SMALLEST_EXPONENT = -40.0  # Beyond it lie denormal products, which a CPU is slow at.


def dependency_weights(
    heads: Sequence[int],
    pieces: Sequence[int],
    variance: float = 1.0,
    lambdas: Sequence[float] = DEFAULT_LAMBDAS,
) -> Tensor:
    """Compute D for one sentence, with a row and a column for each piece and for its end.

    `heads` are as in CoNLL-U, and `pieces` says how many pieces each word has.
    """
    check_settings(variance, lambdas)
    if len(heads) != len(pieces) or min(pieces, default=1) < 1:
        raise InputError("every word needs one head, and at least one piece")
    try:
        depths(heads)
    except ValueError as error:
        raise InputError(str(error)) from None
    return batch_weights(torch.from_numpy(piece_links(heads, pieces))[None], variance, lambdas)[0]


def check_settings(variance: float, lambdas: Sequence[float]) -> None:
    if not 0 < variance < math.inf:
        raise InputError(f"the variance must be above 0, not {variance}")
    if len(lambdas) != 3 or not all(0 <= value < math.inf for value in lambdas):
        raise InputError(f"give three lambdas, none below 0, not {list(lambdas)}")


def batch_weights(links: Tensor, variance: float, lambdas: Sequence[float]) -> Tensor:
    """Compute D, `batch × length × length`, from `batch × length × 2` links (`text.trees`)."""
    positions = torch.arange(links.size(1), device=links.device)
    word, parent = words_and_heads(links)
    grandparent = parent.gather(1, parent)
    above = grandparent.gather(1, parent)
    is_head = same(parent, word)
    within_one = is_head | same(grandparent, word) | same(parent, parent)
    within_two = (
        within_one | same(above, word) | same(grandparent, parent) | same(parent, grandparent)
    )
    centre = parent + (is_head.sum(2) - 1) / 2
    exponent = (positions - centre[..., None]).square() / (-2 * variance)
    density = exponent.clamp(min=_SMALLEST_EXPONENT).exp() / math.sqrt(2 * math.pi * variance)
    return density * (lambdas[0] + lambdas[1] * within_two + lambdas[2] * within_one)


def head_mask(links: Tensor) -> Tensor:
    """Say whether position j is in the head of the word at position t, as `batch × t × j`."""
    word, parent = words_and_heads(links)
    return same(parent, word)


def words_and_heads(links: Tensor) -> tuple[Tensor, ...]:
    """Find each piece's word and that word's head, each by the position of its first piece."""
    return (links + torch.arange(links.size(1), device=links.device)[:, None]).unbind(2)


def same(of_t: Tensor, of_j: Tensor) -> Tensor:
    """Compare two `batch × length` tensors at each pair of positions."""
    return of_t[:, :, None] == of_j[:, None]
