import json
import math
import random

import pytest
import torch
from building import batch, build
from helpers import ROOT, run
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path
from torch.testing import assert_close

from fairseq_ext import InputError, dependency_weights
from fairseq_ext.modules.dependency import head_mask
from fairseq_ext.text.trees import piece_links

CASES = json.loads((ROOT / "tests/cases/dependency-weights.json").read_text())
SIZES = "--encoder-layers 2 --decoder-layers 1 --encoder-embed-dim 16 --encoder-ffn-embed-dim 24"
MODEL = f"dependency_transformer {SIZES} --task dependency_translation"
SUPERVISED = f"lowres_transformer {SIZES} --task dependency_translation --criterion supervised_head"


@pytest.fixture(scope="module")
def with_trees(corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("trees") / "data"
    languages = "-s", "en", "-t", "zh"
    options = "--random-trees", "--merges", "20"
    run("fairseq-ext", "prepare", *languages, "--train", corpus, "--out", out, *options)
    return out


@pytest.mark.parametrize("case", CASES)
def test_weights_equal_the_worked_examples(case):
    found = dependency_weights(case["heads"], case["pieces"], case["variance"], case["lambdas"])
    assert_close(found, torch.tensor(case["weights"]), atol=1e-6, rtol=0)


@given(st.lists(st.integers(1, 3), min_size=1, max_size=9), st.integers())
def test_weights_equal_the_formula_with_shortest_paths(pieces, seed):
    rng, words = random.Random(seed), len(pieces)
    order = rng.sample(range(words), words)
    parents = {word: rng.choice(order[:place] or [word]) for place, word in enumerate(order)}
    heads = [0 if parents[word] == word else parents[word] + 1 for word in range(words)]
    parents[words] = words
    edges = [[parents[a] == b for b in range(words + 1)] for a in range(words + 1)]
    apart = shortest_path(torch.tensor(edges).float().numpy(), directed=False)
    owner = [word for word, count in enumerate([*pieces, 1]) for _ in range(count)]

    def weight(t, j):
        head = parents[owner[t]]
        places = [place for place, word in enumerate(owner) if word == head]
        bell = math.exp(-((j - sum(places) / len(places)) ** 2) / 18) / math.sqrt(18 * math.pi)
        return bell * (1 + 2 * (apart[head, owner[j]] <= 2) + 4 * (apart[head, owner[j]] <= 1))

    expected = torch.tensor([[weight(t, j) for j in range(len(owner))] for t in range(len(owner))])
    assert_close(dependency_weights(heads, pieces, 9, (1, 2, 4)), expected.float())


@pytest.mark.parametrize(
    "arguments", [([2, 1], [1, 1]), ([0], [1, 1]), ([0], [0]), ([0], [1], 0), ([0], [1], 1, [1])]
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(InputError):
        dependency_weights(*arguments)


def test_it_has_the_parameters_of_the_plain_transformer(with_trees):
    ours, plain = (build(with_trees, flags)[1] for flags in (MODEL, f"lowres_transformer {SIZES}"))
    assert_close(dict(ours.named_parameters()), dict(plain.named_parameters()))


@pytest.mark.parametrize("heads", [1, 2, 3, 4])
def test_output_ignores_batch_mates_and_padding_side_after_reloading(with_trees, heads, tmp_path):
    flags = f"{MODEL} --dependency-heads {heads} --dependency-layers 1,2 --parent-ignoring 0.5"
    task, model, *_ = build(with_trees, flags)
    torch.save(model.state_dict(), tmp_path / "weights.pt")
    alone = [model.eval()(**batch(task, [number])["net_input"])[0][0] for number in range(8)]

    for side, padded_edge in ("", 0), ("--left-pad-source", -1):  # That flag turns it off.
        task, model, *_ = build(with_trees, f"{flags} {side}")
        model.load_state_dict(torch.load(tmp_path / "weights.pt"))
        sample = batch(task, range(8))
        assert (sample["net_input"]["src_tokens"][:, padded_edge] == 1).any()
        for number, found in zip(sample["id"], model.eval()(**sample["net_input"])[0], strict=True):
            assert_close(found[: len(alone[number])], alone[number])


def test_changing_the_tree_changes_the_output(with_trees):
    task, model, *_ = build(with_trees, MODEL)
    inputs = batch(task)["net_input"]
    flat = inputs | {"src_trees": torch.zeros_like(inputs["src_trees"])}
    assert (model.eval()(**inputs)[0] - model(**flat)[0]).abs().amax((1, 2)).min() > 1e-3


def test_ignoring_every_parent_gives_the_plain_transformer(with_trees):
    task, model, *_ = build(with_trees, f"{MODEL} --parent-ignoring 0.9999999")
    plain = build(with_trees, f"lowres_transformer {SIZES}")[1]
    inputs = batch(task, [0])["net_input"]
    found = model.train()(**inputs)[0]
    del inputs["src_trees"]
    assert_close(found, plain.train()(**inputs)[0])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--dependency-layers 3", "from 1 to 2"),
        ("--dependency-heads 5", "from 1 to 4"),
        ("--dependency-lambdas 1,0", "three lambdas"),
        ("--dependency-lambdas a,b,c", "takes numbers"),
        ("--task lowres_translation", "needs --task dependency_translation"),
    ],
)
def test_bad_flags_are_refused(with_trees, flags, message):
    with pytest.raises(InputError, match=message):
        build(with_trees, f"{MODEL} {flags}")


@pytest.mark.parametrize("flags", [MODEL, SUPERVISED])
def test_data_without_trees_is_refused(data, flags):
    with pytest.raises(InputError, match="has no trees"):
        build(data, flags)


def test_the_heads_of_a_worked_example():
    # "old cat-s eat fish": "cats" has two pieces, and the root and the end are their own heads.
    links = torch.from_numpy(piece_links([2, 3, 0, 3], [1, 2, 1, 1]))
    found = [row.nonzero().flatten().tolist() for row in head_mask(links[None])[0]]
    assert found == [[1, 2], [3], [3], [3], [3], [5]]


@pytest.mark.parametrize("flags", ["", "--left-pad-source", "--r-drop 1", "--encoder-layers 1"])
def test_a_head_that_attends_evenly_has_the_loss_of_chance(with_trees, flags):
    task, model, criterion, _ = build(with_trees, f"{SUPERVISED} --supervision 2 {flags}")
    for weight in model.encoder.layers[0].self_attn.q_proj.parameters():
        torch.nn.init.zeros_(weight)
    expected = 0
    for number in range(12):
        (heads,) = head_mask(batch(task, [number])["net_input"]["src_trees"]).tolist()
        expected -= 2 * sum(math.log(sum(row) / len(row)) for row in heads)
    loss, _, log = criterion(model.train(), batch(task))
    assert (loss - log["loss"]).item() == pytest.approx(expected, rel=1e-4)


def test_supervision_teaches_the_tree(with_trees):
    task, model, criterion, _ = build(with_trees, SUPERVISED)
    optimizer, tree_losses = torch.optim.Adam(model.parameters(), 0.02), []
    for _ in range(60):
        loss, _, log = criterion(model, batch(task, range(4)))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        tree_losses.append((loss - log["loss"]).item())
    assert tree_losses[-1] < tree_losses[0] / 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--task lowres_translation", "needs --task dependency_translation"),
        ("--arch transformer", "needs --arch lowres_transformer"),
        ("--supervision=-1", "at least 0"),
    ],
)
def test_supervision_refuses_what_it_cannot_teach(with_trees, flags, message):
    with pytest.raises(InputError, match=message):
        task, model, criterion, _ = build(with_trees, f"{SUPERVISED} {flags}")
        criterion(model, batch(task))
