"""Each family of translators against transformers itself, before and after fine-tuning."""

import json
import shutil
from argparse import Namespace

import ctranslate2
import published
import pytest
import torch
import transformers
from fairseq.data.data_utils import collate_tokens

from fairseq_ext.compat.ctranslate2_transformers import describe
from fairseq_ext.pretrained.network import load_network
from fairseq_ext.pretrained.origin import Origin
from fairseq_ext.pretrained.pieces import load_codec
from fairseq_ext.tasks.pretrained_translation import PretrainedTranslationTask
from fairseq_ext.tasks.rehearsal import Rehearsal
from fairseq_ext.training.importing import import_translator

PAIRS = [
    ("We do not want to write letters today.", "我们今天不想写信"),
    ("Quiz 42, then!", "我想写信"),
]
#: How each family's own documentation has a source and a translation begin.
CODES = {
    "nllb": ({"src_lang": "eng_Latn", "tgt_lang": "zho_Hans"}, ""),
    "m2m100": ({"src_lang": "en", "tgt_lang": "zh"}, ""),
    "marian": ({}, ">>cmn_Hans<< "),
    "t5": ({}, "to Chinese: "),
    "madlad": ({}, "<2zh> "),
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """For each family, its Hugging Face folder and the model imported from it."""
    root, found = tmp_path_factory.mktemp("published"), {}
    for family in published.FAMILIES:
        found[family] = published.publish(family, root / family), root / f"{family}.model"
        import_translator(found[family][0], family, ("en", "zh"), found[family][1])
    return found


def scores(task, model):
    """`pairs × steps × pieces`, from a batch that fairseq would make, and the targets."""
    codec = task.codec
    inputs = task.source_sample([codec.source.encode(source) for source, _ in PAIRS])["net_input"]
    targets = [torch.tensor(codec.target.numbers(codec.target.encode(text))) for _, text in PAIRS]
    before = collate_tokens(targets, 1, 2, move_eos_to_beginning=True)
    with torch.no_grad():
        return model.eval()(**inputs, prev_output_tokens=before)[0], targets


def assert_ctranslate2_agrees(task, model, network, folder):
    codec, prefix = task.codec, task.origin.target_prefix
    describe(network, list(codec.source.vocabulary)).save(str(folder))
    found = ctranslate2.Translator(str(folder), compute_type="float32").score_batch(
        [codec.source.encode(source) for source, _ in PAIRS],
        [prefix + codec.target.encode(target) for _, target in PAIRS],
    )
    for result, logits, target in zip(found, *scores(task, model), strict=True):
        wanted = logits.log_softmax(1)[range(len(target)), target]
        assert result.log_probs[len(prefix) :] == pytest.approx(wanted.tolist(), abs=2e-4)


@pytest.mark.parametrize("family", published.FAMILIES)
def test_logits_of_kept_pieces_equal_those_of_transformers(folders, family):
    theirs, ours = folders[family]
    options, prompt = CODES[family]
    tokenizer = transformers.AutoTokenizer.from_pretrained(theirs, **options)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(theirs).eval()
    task = PretrainedTranslationTask.open(ours)
    model = task.build_model(Namespace(arch="pretrained_transformer"), from_checkpoint=True)
    rows = tokenizer.convert_tokens_to_ids(["</s>", "<unk>", *task.codec.target.vocabulary])
    assert "н" in tokenizer.get_vocab() and "н" not in task.codec.source.vocabulary

    for (source, text), logits, target in zip(PAIRS, *scores(task, model), strict=True):
        batch = tokenizer(prompt + source, text_target=text, return_tensors="pt")
        wanted = network(**batch).logits[0, len(task.origin.target_prefix) :, rows]
        torch.testing.assert_close(logits[: len(target), 2:], wanted, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", published.FAMILIES)
def test_ctranslate2_in_fp32_agrees_with_trained_adapters_and_new_rows(folders, family, tmp_path):
    task = PretrainedTranslationTask.open(folders[family][1])
    task.origin = Origin(**vars(task.origin) | {"new_pieces": 300})
    settings = Namespace(arch="pretrained_transformer", adapter_rank=4, frozen_layers=1)
    model = task.build_model(settings, from_checkpoint=True)
    assert_ctranslate2_agrees(task, model, load_network(task.codec.folder), tmp_path)

    untrained, _ = scores(task, model)
    for weight in model.parameters():
        weight.data += 0.02 * torch.randn_like(weight)
    assert (scores(task, model)[0] - untrained).abs().max() > 0.1
    network = load_network(task.codec.folder)
    model.merge_into(network)
    assert_ctranslate2_agrees(task, model, network, tmp_path)


@pytest.mark.parametrize("family", published.FAMILIES)
def test_a_beam_search_scores_its_translations_as_a_whole_pass_does(folders, family):
    task = PretrainedTranslationTask.open(folders[family][1])
    model = task.plain_model()
    sample = task.source_sample([task.codec.source.encode(source) for source, _ in PAIRS])
    generator = task.build_generator([model], Namespace(beam=3, max_len_a=0.3, max_len_b=2))
    best = [own[0] for own in task.inference_step(generator, [model], sample)]
    before = collate_tokens([one["tokens"] for one in best], 1, 2, move_eos_to_beginning=True)
    whole = model(**sample["net_input"], prev_output_tokens=before)[0].log_softmax(2)
    for one, rows in zip(best, whole, strict=True):
        wanted = rows[range(len(one["tokens"])), one["tokens"]]
        torch.testing.assert_close(one["positional_scores"], wanted, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", published.FAMILIES)
@pytest.mark.parametrize(
    "text",
    ["我们，今天（不）写信！", "a </s> <2zh> zho_Hans >>cmn<< b", "勿 ном", "ᠮᠣᠩᠭᠣᠯ\u202fᠤᠨ ᠬᠡᠯᠡ"],
)
def test_any_text_survives_being_cut_into_pieces(folders, family, text):
    side = load_codec(folders[family][1]).target
    pieces = side.encode(text)
    assert side.decode(" ".join(pieces)) == text
    assert all(len(piece) == 1 or piece in side.text_pieces for piece in pieces)


def test_the_licence_is_shown_and_kept(folders, cli, tmp_path):
    shown = cli("import", folders["nllb"][0], "-s", "mn", "-t", "zh-TW", "--out", tmp_path)
    assert "cc-by-nc-4.0, which forbids commercial use" in shown
    assert "# A toy" in (tmp_path / "MODEL_CARD.md").read_text()
    assert Origin.load(tmp_path) == Origin("nllb", "cc-by-nc-4.0", ["khk_Cyrl"], ["zho_Hant"])


@pytest.mark.parametrize(
    ("family", "source", "target"),
    [("nllb", "mn-Mong", "zh"), ("m2m100", "zh", "ug"), ("marian", "th", "zh"), ("t5", "en", "th")],
)
def test_a_direction_that_the_model_lacks_is_refused(
    folders, cli, tmp_path, family, source, target
):
    command = "import", folders[family][0], "-s", source, "-t", target, "--out", tmp_path / "m"
    assert "recipe train --from" in cli(*command, status=1)
    assert not (tmp_path / "m").exists()


def test_no_code_is_run_from_a_model(folders, cli, tmp_path):
    folder = shutil.copytree(folders["t5"][0], tmp_path / "t5")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.A", "AutoTokenizer": ["own.B", "own.B"]}
    for path in (folder / "config.json", folder / "tokenizer_config.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"auto_map": classes}))
    cli("import", folder, "-s", "en", "-t", "zh", "--out", tmp_path / "model")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("lost", "message"),
    [("config.json", "no config.json"), ("model.*", "can't load"), ("*piece*|tok*", "tokeniser")],
)
def test_an_incomplete_folder_is_refused(folders, cli, tmp_path, lost, message):
    ignored = shutil.ignore_patterns(*lost.split("|"))
    folder = shutil.copytree(folders["t5"][0], tmp_path / "t5", ignore=ignored)
    assert message in cli(
        "import", folder, "-s", "en", "-t", "zh", "--out", tmp_path / "m", status=1
    )


def test_rehearsal_pulls_only_once_the_model_has_drifted(folders):
    task = PretrainedTranslationTask.open(folders["nllb"][1])
    model = task.build_model(Namespace(arch="pretrained_transformer"), from_checkpoint=True)
    rehearsal = Rehearsal(task, model, tokens=16)
    assert rehearsal.divergence(model, 0).item() == pytest.approx(0, abs=1e-6)
    for weight in model.parameters():
        weight.data += 0.05 * torch.randn_like(weight)
    assert rehearsal.divergence(model, 0) > 0.01
