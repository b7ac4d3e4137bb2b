import pytest
import torch
from building import batch, build
from fairseq.data import data_utils
from fairseq.models.lstm import LSTMModel
from fairseq.optim import build_optimizer
from torch.testing import assert_close

from fairseq_ext import InputError

SIZES = (
    "--encoder-layers 2 --decoder-layers 2 --encoder-embed-dim 16 --encoder-ffn-embed-dim 24 "
    "--encoder-attention-heads 2 --decoder-attention-heads 4"
)
OURS = ["attention_lstm --embed-dim 8 --hidden-size 12", f"lowres_transformer {SIZES}"]
STOCK_LOSS = "--criterion label_smoothed_cross_entropy"


def loss_and_gradients(model, criterion, sample):
    model.zero_grad()
    loss, _, log = criterion(model.train(), sample)
    (loss / sample["ntokens"]).backward()
    return loss, log["nll_loss"], {name: weight.grad for name, weight in model.named_parameters()}


@pytest.mark.parametrize(
    "variant",
    [
        "",
        "--encoder-normalize-before --decoder-normalize-before --share-decoder-input-output-embed",
        "--activation-fn gelu --encoder-learned-pos --decoder-learned-pos --layernorm-embedding",
        "--decoder-embed-dim 8 --decoder-output-dim 12",
    ],
)
def test_transformer_has_the_loss_and_gradients_of_fairseqs(data, variant):
    task, ours, fused, _ = build(data, f"lowres_transformer {SIZES} {variant}")
    _, stock, plain, _ = build(data, f"transformer {SIZES} {variant} {STOCK_LOSS}")
    ours.load_state_dict(stock.state_dict())
    sample = batch(task)
    assert (sample["net_input"]["src_tokens"] == 1).any() and (sample["target"] == 1).any()
    assert_close(loss_and_gradients(ours, fused, sample), loss_and_gradients(stock, plain, sample))


@pytest.mark.parametrize(
    "flags",
    [
        OURS[0],
        "lstm --encoder-embed-dim 8 --decoder-embed-dim 8 --decoder-out-embed-dim 8",
        "lstm --decoder-embed-dim 8 --decoder-out-embed-dim 8 --share-decoder-input-output-embed",
        f"transformer {SIZES}",
        "fconv --encoder-layers [(8,3)] --decoder-layers [(8,3)]",
    ],
)
def test_fused_criterion_equals_fairseqs_for_other_models(data, flags):
    task, model, fused, _ = build(data, flags)
    plain = build(data, f"{flags} {STOCK_LOSS}")[2]
    sample = batch(task)
    assert_close(loss_and_gradients(model, fused, sample), loss_and_gradients(model, plain, sample))


@pytest.mark.parametrize("variant", ["", "--decoder-out-embed-dim 6", "--encoder-bidirectional"])
def test_fairseqs_lstm_keeps_its_loss_and_gradients_in_our_loops(data, variant):
    sizes = "--encoder-embed-dim 8 --decoder-embed-dim 8 --encoder-layers 2 --decoder-layers 2"
    task, ours, criterion, cfg = build(data, f"lstm {sizes} --decoder-out-embed-dim 8 {variant}")
    stock = LSTMModel.build_model(cfg.model, task)
    stock.load_state_dict(ours.state_dict())
    assert type(ours.decoder) is not type(stock.decoder)
    assert_close(*(loss_and_gradients(model, criterion, batch(task)) for model in (ours, stock)))


@pytest.mark.parametrize("flags", [*OURS, "lstm --encoder-embed-dim 8 --decoder-embed-dim 8"])
def test_bf16_gradients_point_the_way_of_fp32_ones(data, flags):
    task, model, criterion, _ = build(data, flags)
    exact = loss_and_gradients(model, criterion, batch(task))
    model.zero_grad()
    with torch.autocast("cpu", torch.bfloat16):
        loss = criterion(model, batch(task))[0]
    loss.backward()
    assert_close(loss, exact[0], rtol=0.01, atol=0)
    rough = torch.cat([weight.grad.flatten() for weight in model.parameters()])
    expected = torch.cat([gradient.flatten() for gradient in exact[2].values()])
    assert rough.dtype == torch.float32
    assert torch.cosine_similarity(rough, expected, 0) > 0.995


@pytest.mark.parametrize("flags", OURS)
@torch.no_grad()
def test_step_by_step_equals_whole_sequence_decoding(data, flags):
    task, model, _, _ = build(data, flags)
    sample = batch(task)
    inputs = sample["net_input"]
    scores, extra = model.eval()(**inputs)
    encoded, state = model.encoder(inputs["src_tokens"]), {}
    for step in range(scores.size(1)):
        newest, newest_extra = model.decoder(
            inputs["prev_output_tokens"][:, : step + 1],
            encoder_out=encoded,
            incremental_state=state,
        )
        real = sample["target"][:, step] != 1
        assert_close(newest[real, 0], scores[real, step])
        assert_close(newest_extra["attn"][0][real, 0], extra["attn"][0][real, step])


@pytest.mark.parametrize("left_pad", [False, True])
@pytest.mark.parametrize("flags", OURS)
@torch.no_grad()
def test_padding_and_batch_mates_change_nothing(data, flags, left_pad):
    task, model, _, cfg = build(data, flags)
    cfg.generation.beam = 3
    generator = task.build_generator([model.eval()], cfg.generation)
    sources = [task.dataset("valid")[number]["source"] for number in range(6)]
    assert len(set(map(len, sources))) > 1

    def translate(rows):
        tokens = data_utils.collate_tokens(rows, pad_idx=1, left_pad=left_pad)
        inputs = {"src_tokens": tokens, "src_lengths": (tokens != 1).sum(1)}
        found = generator.generate([model], {"net_input": inputs})
        return [(best["tokens"], best["score"]) for best, *_ in found]

    assert_close(translate(sources), [translate([source])[0] for source in sources])


def test_beam_search_finds_what_it_finds_with_fairseqs_transformer(data):
    task, ours, _, cfg = build(data, OURS[1])
    stock = build(data, f"transformer {SIZES}")[1]
    stock.load_state_dict(ours.state_dict())
    found = [
        task.build_generator([model], cfg.generation, seq_gen_cls=None).generate([], batch(task))
        for model in (ours, stock)
    ]
    assert_close(*found)


def test_fused_adam_takes_the_steps_of_fairseqs_adam(data):
    weights = []
    for name in ("fused_adam", "adam"):
        flags = f"--optimizer {name} --lr 0.1 --weight-decay 0.2 --adam-betas (0.8,0.9)"
        cfg = build(data, f"{OURS[0]} {flags}")[3]
        weight = torch.nn.Parameter(torch.linspace(-1, 1, 50))
        optimizer = build_optimizer(cfg.optimizer, [weight])
        for _ in range(5):
            optimizer.zero_grad()
            optimizer.backward((weight - 3).pow(2).sum())
            optimizer.step()
        weights.append(weight)
    assert_close(*weights)


def test_an_option_that_the_fast_layers_lack_is_refused(data):
    with pytest.raises(InputError, match="--cross-self-attention"):
        build(data, f"{OURS[1]} --cross-self-attention")
