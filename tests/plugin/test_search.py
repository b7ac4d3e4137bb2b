from argparse import Namespace
from itertools import pairwise

import pytest
import torch
from building import batch, build
from fairseq.sequence_generator import SequenceGenerator
from torch.testing import assert_close

from fairseq_ext.tasks.generator import SharedSourceGenerator

MODELS = [
    "attention_lstm --embed-dim 8 --hidden-size 12",
    "lowres_transformer --encoder-layers 1 --decoder-layers 2 --encoder-embed-dim 16",
]


def search(task, model, sample, kind, **options):
    options = {"max_len_a": 0.4, "max_len_b": 5} | options  # Long nonsense is full of ties.
    generator = task.build_generator([model], Namespace(**options), seq_gen_cls=kind)
    found = task.inference_step(generator, [model], sample)
    names = ("tokens", "score", "positional_scores")
    return [[[hypothesis[name] for name in names] for hypothesis in own] for own in found]


@pytest.mark.parametrize("flags", MODELS)
@pytest.mark.parametrize(
    "options",
    [
        {"beam": 1},
        {"beam": 4},
        {"beam": 5, "lenpen": 0.3, "min_len": 3, "temperature": 0.7},
        {"beam": 3, "unnormalized": True, "max_len_a": 0.5, "max_len_b": 1},
    ],
)
def test_the_search_finds_fairseqs_hypotheses_and_scores(data, flags, options, monkeypatch):
    task, model, _, _ = build(data, flags)
    with torch.no_grad():  # Random weights that end some sentences early, and others never.
        for weight in model.parameters():
            if weight.dim() > 1:  # Random norms would make hypotheses tie.
                weight.normal_(std=0.6)
        model.decoder.output_projection.weight[task.tgt_dict.eos()] *= 2
    sample = batch(task, range(24))
    expected = search(task, model, sample, SequenceGenerator, **options)
    assert len({len(own[0][0]) for own in expected}) > 1

    monkeypatch.delattr(SequenceGenerator, "_generate")
    found = search(task, model, sample, SharedSourceGenerator, **options)
    assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_no_bigram_is_repeated_if_that_is_asked(data):
    task, model, _, _ = build(data, MODELS[1])
    found = search(task, model, batch(task), SharedSourceGenerator, beam=2, no_repeat_ngram_size=2)
    for own in found:
        bigrams = list(pairwise(own[0][0][:-1].tolist()))
        assert len(set(bigrams)) == len(bigrams) > 1


def test_a_search_with_a_prefix_is_left_to_fairseq(data):
    task, model, _, _ = build(data, MODELS[1])
    sample = batch(task)
    generator = task.build_generator([model], Namespace(beam=2, max_len_b=5))
    prefixes = sample["target"][:, :2]
    found = task.inference_step(generator, [model], sample, prefix_tokens=prefixes)
    assert [own[0]["tokens"][:2].tolist() for own in found] == prefixes.tolist()
