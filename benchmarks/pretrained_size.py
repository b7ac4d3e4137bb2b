"""Speed and memory at the size of NLLB-600M, against transformers and plain CTranslate2.

The network has NLLB-200-distilled-600M's configuration and random weights. Its tokeniser is
XLM-R's, which has 250,000 real pieces in a hundred languages, with NLLB's language codes.

usage: pretrained_size.py PREFIX OUT [build|ours|full|lora|translate...]
       (PREFIX.th and PREFIX.zh are a corpus)
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import harmonic_mean
from typing import Any

from measure import measure

from fairseq_ext.formats.lines import read_lines
from fairseq_ext.pretrained.hub import fetch
from fairseq_ext.storage import write_lines

os.environ["OMP_NUM_THREADS"] = "1"

_CODES = ["tha_Thai", "zho_Hans"]
_UPDATES, _BATCH = 6, 16
_SENTENCES, _LENGTH, _BEAM = 20, 16, 4
_STEPS = 16  # Random weights never end a sentence, so all stop here.


def build(corpus: Path, out: Path) -> None:
    """Make the model, import it, and choose pairs of one length, so that padding favours nobody."""
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(fetch("FacebookAI/xlm-roberta-base"))
    tokenizer.add_tokens(_CODES, special_tokens=True)
    tokenizer.save_pretrained(out / "published")
    sides = [read_lines(Path(f"{corpus}.{lang}")) for lang in ("th", "zh")]
    pairs = [
        pair
        for pair in zip(*sides, strict=True)
        if all(20 <= len(tokenizer.tokenize(side)) <= 24 for side in pair)
        and not re.search("[A-Za-z0-9]", pair[0])
    ]
    for index, lang in enumerate(("th", "zh")):
        write_lines(out / f"pairs.{lang}", (pair[index] for pair in pairs[: _UPDATES * _BATCH]))
    shape = {"layers": 12, "ffn_dim": 4096, "attention_heads": 16, "layerdrop": 0.0}
    config = transformers.M2M100Config(
        vocab_size=256_206,
        d_model=1024,
        **{f"{side}_{name}": shape[name] for side in ("encoder", "decoder") for name in shape},
    )
    transformers.M2M100ForConditionalGeneration(config).save_pretrained(out / "published")
    languages, model = ["-s", "th", "-t", "zh"], out / "model"
    _show("import", ["fairseq-ext", "import", out / "published", *languages, "--out", model])
    places = ["--train", out / "pairs", "--from", model, "--out", out / "data"]
    _show("prepare", ["fairseq-ext", "prepare", *languages, *places])

    from fairseq_ext.pretrained.cutting import written_in
    from fairseq_ext.pretrained.pieces import load_codec

    codec = load_codec(model)
    for side, lines in zip((codec.source, codec.target), sides, strict=True):
        own = [line for line in lines if written_in(side.rules).fullmatch(line)]
        for kind, some in {"lines": lines, "lines in its own script alone": own}.items():
            known = [line for line in some if tokenizer.unk_token_id not in tokenizer.encode(line)]
            same = sum(side.split(line) == tokenizer.tokenize(line) for line in known)
            print(f"{side.suffix}: {same:,} of {len(known):,} {kind} are cut as before")


def ours(corpus: Path, out: Path) -> None:
    flags = f"""
        --user-dir fairseq_ext --task pretrained_translation --arch pretrained_transformer
        --criterion fused_cross_entropy --label-smoothing 0.1 --optimizer fused_adam --lr 0.001
        --clip-norm 1 --batch-size {_BATCH} --max-update {_UPDATES} --disable-validation --no-save
        --log-format json --log-interval 1"""
    run = measure(["fairseq-train", out / "data", *flags.split(), "--save-dir", out / "none"])
    records = map(json.loads, re.findall(r"train_inner \| (.*)", run.output))
    speed = harmonic_mean([float(record["wps"]) for record in records][1:])
    print(f"ours: {speed:.1f} tokens/s; {run.peak_megabytes:,.0f} MB")


def full(corpus: Path, out: Path, *options: str) -> None:
    script = Path(__file__).with_name("transformers_trainer.py")
    places = [out / name for name in ("published", "pairs.th", "pairs.zh", "none")]
    _show(" ".join(["Seq2SeqTrainer", *options]), [sys.executable, script, *places, *options])


def lora(corpus: Path, out: Path) -> None:
    full(corpus, out, "--lora")


def translate(corpus: Path, out: Path) -> None:
    import ctranslate2
    import torch
    import transformers

    from fairseq_ext.modules.precision import has_native_bf16
    from fairseq_ext.pretrained.pieces import load_codec
    from fairseq_ext.translation.engines.int8_search import CTranslate2Engine
    from fairseq_ext.translation.engines.pretrained import PretrainedTokenizer
    from fairseq_ext.translation.translator import Translator

    class FixedLength(PretrainedTokenizer):
        def longest_translation(self, source: Any) -> int:
            return _STEPS

    codec, published = load_codec(out / "model"), out / "published"
    engine = CTranslate2Engine(out / "model", "cpu", FixedLength(codec), _CODES[1:])
    translator = Translator(engine, (codec.source.language, codec.target.language))
    # Without spaces a line is one sentence for the text path too. We batch only equal lengths,
    # which a long file has many of, and a short request has not.
    every = [line for line in read_lines(Path(f"{corpus}.th")) if re.fullmatch("[ก-๎]+", line)]
    alike = [line for line in every if len(codec.source.split(line)) == _LENGTH]
    inputs = {"one length": alike[:_SENTENCES], "any length": every[:_SENTENCES]}

    def report(name: str, work: Callable[[list[str]], object], kinds: Iterable[str]) -> None:
        for kind in kinds:
            start = time.process_time()
            work(inputs[kind])
            speed = len(inputs[kind]) / (time.process_time() - start)
            print(f"{name}, {kind}: {speed:.2f} sentences/s", flush=True)

    report("ours", partial(translator.translate, beam=_BEAM), inputs)

    tokenizer = transformers.AutoTokenizer.from_pretrained(published)
    if not (out / "uncut").exists():
        converter = ctranslate2.converters.TransformersConverter(str(published))
        converter.convert(str(out / "uncut"), quantization="int8")
    uncut = ctranslate2.Translator(str(out / "uncut"), intra_threads=1)

    def plain(lines: list[str]) -> None:
        sources = [[_CODES[0], *tokenizer.tokenize(line), "</s>"] for line in lines]
        prefixes = [_CODES[1:]] * len(lines)
        uncut.translate_batch(sources, prefixes, beam_size=_BEAM, max_decoding_length=_STEPS + 1)

    def generate(model: Any, lines: list[str]) -> None:
        batch = tokenizer(lines, return_tensors="pt", padding=True)
        first = tokenizer.convert_tokens_to_ids(_CODES[1])
        model.generate(
            **batch, num_beams=_BEAM, max_new_tokens=_STEPS + 1, forced_bos_token_id=first
        )

    report("CTranslate2 int8, uncut", plain, inputs)
    for dtype in [torch.float32, *[torch.bfloat16] * has_native_bf16(torch.device("cpu"))]:
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(published, dtype=dtype)
        report(f"generate, {dtype}", partial(generate, model), ["one length"])


def _show(name: str, command: list[Any]) -> None:
    run = measure(command)
    said = re.findall(r"^(?:Kept .*|.* tokens/s .*)", run.output, re.MULTILINE)
    print(
        f"{name}:", *said, f"{run.seconds:.0f} s in all; {run.peak_megabytes:,.0f} MB", flush=True
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (build, ours, full, lora, translate)}
    for name in sys.argv[3:] or parts:
        parts[name](Path(sys.argv[1]), Path(sys.argv[2]))
