import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss
from torch import nn
from torch.testing import assert_close

from fairseq_ext.modules import cross_entropy
from fairseq_ext.modules.attention import Attention
from fairseq_ext.modules.dropout import Dropout
from fairseq_ext.modules.packing import Packing
from fairseq_ext.modules.recurrent import LSTM, AttentionLSTM
from fairseq_ext.modules.stepwise import State


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def assert_same_gradients(ours, expected, inputs):
    direction = torch.randn_like(expected)
    assert_close(ours, expected)
    assert_close(
        torch.autograd.grad(ours, inputs, direction, retain_graph=True),
        torch.autograd.grad(expected, inputs, direction, retain_graph=True),
    )


@pytest.mark.parametrize("smoothing", [0, 0.1])
@pytest.mark.parametrize("with_bias", [False, True])
@pytest.mark.parametrize("tokens", [1, 70, 1100])
def test_fused_loss_and_gradients_equal_fairseqs(monkeypatch, smoothing, with_bias, tokens):
    monkeypatch.setattr(cross_entropy, "_CHUNK_SCORES", 1)  # so that 1,100 tokens are 3 chunks
    layer = nn.Linear(8, 30, with_bias).double()
    features = torch.randn(tokens, 8, dtype=torch.double, requires_grad=True)
    target = torch.randint(30, [tokens])
    loss, nll = cross_entropy.linear_cross_entropy(
        features, layer.weight, layer.bias, target, smoothing
    )
    expected = label_smoothed_nll_loss(layer(features).log_softmax(1), target, smoothing)
    assert_close(nll, expected[1])
    assert_same_gradients(loss, expected[0], [features, *layer.parameters()])


def test_a_frozen_output_layer_leaves_the_gradient_of_the_features_as_it_was():
    features, weight = torch.randn(9, 8).double().requires_grad_(), torch.randn(30, 8).double()
    target = torch.randint(30, [9])
    loss, _ = cross_entropy.linear_cross_entropy(features, weight, None, target, 0.1)
    expected, _ = label_smoothed_nll_loss((features @ weight.T).log_softmax(1), target, 0.1)
    assert_same_gradients(loss, expected, [features])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_fused_loss_is_right_for_unlikely_words_in_half_precision(dtype):
    features, weight = 3 * torch.randn(40, 8).to(dtype), torch.randn(500, 8).to(dtype)
    target = torch.randint(500, [40])
    loss, _ = cross_entropy.linear_cross_entropy(features, weight, None, target, 0)
    scores = features.float() @ weight.float().T
    assert_close(
        loss, nn.functional.cross_entropy(scores, target, reduction="sum"), rtol=0.01, atol=0
    )


def test_dropout_drops_at_its_rate_keeps_the_mean_and_follows_the_seed():
    dropout, ones = Dropout(0.3), torch.ones(999, 201)
    first = dropout(ones)
    assert (first == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert first.mean() == pytest.approx(1, abs=0.005)
    assert not first.equal(dropout(ones))
    torch.manual_seed(0)
    assert first.equal(dropout(ones))
    assert dropout.eval()(ones).equal(ones)


def test_attention_scores_can_be_multiplied_by_a_matrix():
    attention = Attention(size=6, heads=1, dropout=0)
    packing = Packing(torch.ones(1, 4, dtype=torch.bool))
    x, factors = torch.randn(1, 4, 6), torch.rand(1, 1, 4, 4)
    heads = attention.project(packing.pack(x), packing, "qkv")
    _, weights = attention(*heads, packing, packing.padding_bias, factors)
    scores = attention.q_proj(x[0]) @ attention.k_proj(x[0]).T / 6**0.5
    assert_close(weights[0, 0], (scores * factors[0, 0]).softmax(1))


def test_lstm_equals_torchs_with_padding_on_either_side():
    ours = LSTM(3, 5).double()
    weights = {
        "weight_ih_l0": ours.from_input.weight,
        "bias_ih_l0": ours.from_input.bias,
        "weight_hh_l0": ours.from_hidden.weight,
        "bias_hh_l0": torch.zeros(20, dtype=torch.double),
    }
    x = torch.randn(2, 6, 3, dtype=torch.double, requires_grad=True)
    padding = torch.tensor([[1, 1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1]]).bool()
    states, last = ours(x, padding)
    expected, (hidden, cell) = torch.func.functional_call(
        nn.LSTM(3, 5, batch_first=True), weights, x[~padding].view(2, 4, 3)
    )
    assert_close(tuple(last), (hidden[0], cell[0]))
    assert_same_gradients(states[~padding], expected.flatten(0, 1), [x, *ours.parameters()])


def test_decoder_steps_equal_the_tutorials_equations():
    decoder = AttentionLSTM(input_size=3, size=5, attention_size=4).double()
    x, states = torch.randn(1, 3, 3).double(), torch.randn(1, 6, 5).double().requires_grad_()
    hidden, cell = torch.randn(2, 1, 5).double()
    padding = torch.tensor([[0, 0, 0, 0, 1, 1]]).bool()
    outputs, attention, _ = decoder(x, State(hidden, cell), decoder.read(states, padding))

    w = torch.cat([decoder.key.weight, decoder.query.weight], 1)
    from_context, from_hidden = decoder.from_context_and_hidden.weight.split(5, 1)
    cell_weights = {
        "weight_ih": torch.cat([decoder.from_input.weight, from_context], 1),
        "weight_hh": from_hidden,
        "bias_ih": decoder.from_input.bias,
        "bias_hh": torch.zeros(20, dtype=torch.double),
    }
    for step in range(3):
        scores = [
            decoder.score.weight[0] @ torch.tanh(w @ torch.cat([h, hidden[0]]) + decoder.key.bias)
            for h in states[0, :4]
        ]
        weights = torch.stack(scores).softmax(0)
        inputs = torch.cat([x[0, step], weights @ states[0, :4]])[None]
        hidden, cell = torch.func.functional_call(
            nn.LSTMCell(8, 5), cell_weights, (inputs, (hidden, cell))
        )
        assert_close(attention[0, step], nn.functional.pad(weights, (0, 2)))
        assert_same_gradients(outputs[:, step], hidden, [states, *decoder.parameters()])
