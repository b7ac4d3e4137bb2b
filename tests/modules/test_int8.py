import json
import shutil
import sys

import pytest
import torch
import transformers
from helpers import run

from fairseq_ext.modules.bert import Int8Bert, is_bert
from fairseq_ext.modules.int8 import Int8Linear, has_int8_products
from fairseq_ext.pretrained.encoder import PretrainedEncoder
from fairseq_ext.pretrained.sentence_vectors import SentenceEncoder

CPU = torch.device("cpu")
pytestmark = pytest.mark.skipif(not has_int8_products(CPU), reason="needs an x86 CPU")


def error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("outlier", [1, 300])
def test_a_product_is_close_even_beside_a_huge_dimension(outlier):
    torch.manual_seed(1)
    weight, bias, x = torch.randn(48, 256), torch.randn(48), torch.randn(60, 256) + 3
    x[:, 7] *= outlier
    weight[:, 7] /= outlier
    layer = Int8Linear(weight, bias)
    layer(x[:30])
    assert error(layer(x[30:]), x[30:] @ weight.T + bias) < 0.02
    assert torch.allclose(layer(x[30:])[:2], layer(x[30:32]), atol=1e-4)


def test_the_largest_values_do_not_overflow():
    layer, x = Int8Linear(torch.ones(16, 256), torch.zeros(16)), torch.ones(1, 256)
    layer(torch.zeros(1, 256))
    assert layer(x)[0].tolist() == pytest.approx([256] * 16, rel=1e-3)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta"])
def test_the_encoder_agrees_with_transformers(kind):
    torch.manual_seed(1)
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=50, num_hidden_layers=3, initializer_range=0.1, **sizes
    )
    model = transformers.AutoModel.from_config(config).eval().requires_grad_(False)
    for weight in model.parameters():
        weight += 0.05 * torch.randn_like(weight)
    real = torch.arange(24) < torch.tensor([[24], [9], [17]])
    tokens = torch.randint(4, 50, real.shape).masked_fill(~real, config.pad_token_id)
    expected = model(tokens, attention_mask=real, output_hidden_states=True).hidden_states

    assert is_bert(config.to_dict(), model.state_dict())
    ours = Int8Bert(config.to_dict(), model.state_dict(), list(range(4, 30)))
    for layer, found in zip([0, 1, -1], ours(tokens, real, [0, 1, -1]), strict=True):
        assert error(found[real], expected[layer][real]) < (0.04 if layer else 1e-5)


def test_a_saved_encoder_runs_without_transformers_and_is_saved_again_unchanged(encoder, tmp_path):
    (copy := tmp_path / "copy").mkdir()
    names = PretrainedEncoder.fetch(str(encoder)).save(tmp_path)
    PretrainedEncoder.load(tmp_path, CPU).save(copy)
    assert all((copy / name).read_bytes() == (tmp_path / name).read_bytes() for name in names)
    script = f"""
import sys, pathlib, torch
import fairseq_ext.parsing.parser, fairseq_ext.quality.cross_encoder
from fairseq_ext.pretrained.encoder import PretrainedEncoder
PretrainedEncoder.load(pathlib.Path({str(copy)!r}), torch.device("cpu"))
print(sorted({{"stanza", "transformers"}}.intersection(sys.modules)))
"""
    assert run(sys.executable, "-c", script).strip() == "[]"


def test_an_encoder_of_another_kind_runs_on_transformers(encoder, tmp_path):
    config = transformers.DistilBertConfig(vocab_size=999, dim=32, n_layers=2, n_heads=2)
    transformers.DistilBertModel(config).save_pretrained(tmp_path / "other")
    transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(tmp_path / "other")
    fetched = PretrainedEncoder.fetch(str(tmp_path / "other")).freeze(CPU)
    fetched.save(tmp_path)
    framed = [fetched.frame(fetched.split(["wrong", "words"]))]
    found = PretrainedEncoder.load(tmp_path, CPU)(framed, [2])
    assert torch.equal(found, fetched(framed, [2]))


def test_a_published_encoder_gives_its_sentence_vectors_without_transformers(encoder):
    sentence = "she sees the red house"
    pieces = transformers.AutoTokenizer.from_pretrained(encoder)(sentence).input_ids
    model = transformers.AutoModel.from_pretrained(encoder).requires_grad_(False)
    expected = model(torch.tensor([pieces])).last_hidden_state[0, 1:-1]
    script = f"""
import sys
from fairseq_ext.pretrained.sentence_vectors import SentenceEncoder
print(SentenceEncoder({str(encoder)!r})([{sentence!r}])[0].tolist())
assert "transformers" not in sys.modules
"""
    found = torch.tensor(json.loads(run(sys.executable, "-c", script))).float()
    assert torch.cosine_similarity(found, expected).min() > 0.999


def test_an_encoder_that_was_published_under_a_head_is_read_too(encoder, tmp_path):
    shutil.copytree(encoder, tmp_path, dirs_exist_ok=True)
    transformers.AutoModelForMaskedLM.from_pretrained(encoder).save_pretrained(tmp_path)
    found, expected = (
        torch.tensor(SentenceEncoder(str(folder))(["the red house"])[0]).float()
        for folder in (tmp_path, encoder)
    )
    assert torch.cosine_similarity(found, expected).min() > 0.999
