import pytest
import torch
from torch.nn.functional import linear

from fairseq_ext.modules.sampled_softmax import OutputLayer, sampled

TARGETS = torch.tensor([700, 3, 3, 41, 999])


@pytest.fixture
def layer():
    torch.manual_seed(1)
    return OutputLayer(torch.randn(1000, 8) / 3, torch.randn(1000))


def test_targets_keep_their_scores(layer):
    x = torch.randn(2, 8)
    part, targets = sampled(layer, TARGETS, 100)
    assert len(part.weight) < 200
    torch.testing.assert_close(linear(x, *part)[:, targets], linear(x, *layer)[:, TARGETS])


def test_the_denominator_is_right_on_average(layer):
    x = torch.randn(8)
    draws = [linear(x, *sampled(layer, TARGETS, 100)[0]).exp().sum() for _ in range(1000)]
    torch.testing.assert_close(sum(draws) / 1000, linear(x, *layer).exp().sum(), rtol=0.03, atol=0)


def test_a_small_vocabulary_is_kept_whole(layer):
    part, targets = sampled(layer, TARGETS, 1000)
    assert part is layer and targets is TARGETS
