"""Tiny Hugging Face translators with random weights, in each family's own file formats."""

import io
import json

import sample
import sentencepiece
import torch
import transformers
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES

FAMILIES = ["nllb", "m2m100", "marian", "t5", "madlad"]
#: Model-written text in scripts that English to Chinese doesn't need.
_OTHER_SCRIPTS = ["ฉันชอบอ่านหนังสือทุกวัน", "Би өдөр бүр ном унших дуртай"] * 40
_ASCII = [" ".join(map(chr, range(33, 127)))] * 5
_BART = {
    "d_model": 32,
    "max_position_embeddings": 512,
    "scale_embedding": True,
    "init_std": 0.2,
    **{f"{side}_layers": 2 for side in ("encoder", "decoder")},
    **{f"{side}_ffn_dim": 64 for side in ("encoder", "decoder")},
    **{f"{side}_attention_heads": 2 for side in ("encoder", "decoder")},
}
_T5 = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2}


def publish(family, folder):
    folder.mkdir()
    torch.manual_seed(0)
    model = {"nllb": _nllb, "m2m100": _m2m100, "marian": _marian}.get(family, _t5)(folder)
    model.save_pretrained(folder)
    licence = "cc-by-nc-4.0" if family == "nllb" else "apache-2.0"
    (folder / "README.md").write_text(f"---\nlanguage:\n- en\nlicense: {licence}\n---\n\n# A toy\n")
    return folder


def _sentencepiece(path, sides=(0, 1), **options):
    lines = [pair[side] for pair in sample.corpus(300) for side in sides] + _OTHER_SCRIPTS + _ASCII
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, vocab_size=420, hard_vocab_limit=False,
        character_coverage=1, num_threads=1, minloglevel=3, **options,
    )  # fmt: skip
    path.write_bytes(model.getvalue())
    loaded = sentencepiece.SentencePieceProcessor(str(path))
    return [loaded.id_to_piece(number) for number in range(3, len(loaded))]


def _write_json(path, value):
    path.write_text(json.dumps(value))


def _write_vocabulary(folder, pieces):
    numbers = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
    _write_json(folder / "vocab.json", numbers)
    return len(numbers)


def _nllb(folder):
    _sentencepiece(folder / "sentencepiece.bpe.model", model_type="bpe")
    _write_json(folder / "tokenizer_config.json", {"additional_special_tokens": NLLB_CODES})
    tokenizer = transformers.NllbTokenizer.from_pretrained(folder)
    tokenizer.save_pretrained(folder)
    config = transformers.M2M100Config(vocab_size=len(tokenizer) + 2, **_BART)
    return transformers.M2M100ForConditionalGeneration(config)


def _m2m100(folder):
    pieces = _sentencepiece(folder / "sentencepiece.bpe.model", model_type="bpe")
    size = _write_vocabulary(folder, ["<s>", "<pad>", "</s>", "<unk>", *pieces])
    transformers.M2M100Tokenizer.from_pretrained(folder).save_pretrained(folder)
    config = transformers.M2M100Config(vocab_size=size + 100 + 8, **_BART)
    return transformers.M2M100ForConditionalGeneration(config)


def _marian(folder):
    pieces = _sentencepiece(folder / "source.spm", [0]) + _sentencepiece(folder / "target.spm", [1])
    codes = [">>cmn_Hant<<", ">>cmn<<", ">>cmn_Hans<<", ">>yue<<"]
    size = _write_vocabulary(folder, ["</s>", "<unk>", *pieces, *codes, "<pad>"])
    _write_json(folder / "tokenizer_config.json", {"source_lang": "eng", "target_lang": "zho"})
    config = transformers.MarianConfig(
        vocab_size=size, pad_token_id=size - 1, decoder_start_token_id=size - 1, eos_token_id=0,
        activation_function="swish", **_BART,
    )  # fmt: skip
    model = transformers.MarianMTModel(config)
    model.final_logits_bias.normal_()
    return model


def _t5(folder):
    """MADLAD differs from T5 by its codes, its gated layers and an output layer of its own."""
    is_madlad = folder.name == "madlad"
    codes = {"user_defined_symbols": ["<2zh_Hant>", "<2zh>", "<2mn>"]} if is_madlad else {}
    _sentencepiece(folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1, **codes)
    tokenizer = transformers.T5Tokenizer.from_pretrained(folder)
    tokenizer.save_pretrained(folder)
    own = {"task_specific_params": {"translation_en_to_zh": {"prefix": "to Chinese: "}}}
    if is_madlad:
        own = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    config = transformers.T5Config(
        vocab_size=len(tokenizer) + 28, decoder_start_token_id=0, **_T5, **own
    )
    model = transformers.T5ForConditionalGeneration(config)
    if is_madlad:
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.shared.weight) / 4)
    return model
