import re

import pytest
import torch
from building import batch, build
from fairseq.optim import build_optimizer
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from fairseq_ext.modules.cross_entropy import linear_cross_entropy

TINY = "lowres_transformer --encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 16"
LSTM_SIZES = "--encoder-embed-dim 16 --decoder-embed-dim 16 --decoder-out-embed-dim 16"


def test_each_run_of_a_token_learns_the_others_distribution():
    torch.manual_seed(0)
    inputs = [torch.randn(size, requires_grad=True) for size in [(70, 8), (20, 8), (20,)]]
    features, weight, bias = inputs
    target = torch.randint(20, [35]).repeat_interleave(2)
    scores = features @ weight.T + bias
    others = scores.detach().view(35, 2, 20).flip(1).view(70, 20).softmax(1)
    expected = cross_entropy(scores, target, reduction="sum")
    expected = expected + 3 * cross_entropy(scores, others, reduction="sum")
    found, _ = linear_cross_entropy(features, weight, bias, target, 0, consistency=3)
    assert_close(torch.autograd.grad(found, inputs), torch.autograd.grad(expected, inputs))


def test_without_dropout_r_drop_changes_nothing(data):
    gradients = []
    for flags in (TINY, f"{TINY} --r-drop 5"):
        task, model, criterion, _ = build(data, flags)
        loss, size, _ = criterion(model.train(), batch(task))
        gradients.append([loss, *torch.autograd.grad(loss / size, list(model.parameters()))])
    assert_close(*gradients)


@pytest.mark.parametrize(
    ("architecture", "matrices"),
    [
        (TINY, r"(proj|fc\d)\.weight"),
        (f"lstm {LSTM_SIZES}", r"weight_[ih]h|proj\.weight"),
    ],
)
def test_muon_steps_like_torchs_muon_in_the_layers_and_like_adamw_elsewhere(
    data, architecture, matrices
):
    _, model, _, cfg = build(data, f"{architecture} --optimizer muon --lr 0.01 --weight-decay 0.3")
    ours = dict(model.named_parameters())
    start = {name: weight.detach().clone() for name, weight in ours.items()}
    theirs = {name: weight.clone() for name, weight in start.items()}
    inner = [name for name in ours if re.search(matrices, name)]
    settings = {"lr": 0.01, "weight_decay": 0.3}
    optimizers = [
        build_optimizer(cfg.optimizer, list(ours.values())),
        torch.optim.Muon([theirs[n] for n in inner], adjust_lr_fn="match_rms_adamw", **settings),
        torch.optim.AdamW([theirs[n] for n in ours if n not in inner], **settings),
    ]
    for _ in range(3):
        for name, weight in ours.items():
            weight.grad = torch.randn_like(weight)
            theirs[name].grad = weight.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for name, weight in ours.items():
        step = (theirs[name] - start[name]).norm()
        assert (weight - theirs[name]).norm() < (0.05 if name in inner else 1e-4) * step
