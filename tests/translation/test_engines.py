import json
import re
import shutil

import numpy as np
import pytest
import sample
from helpers import ENV, ROOT, lines, run

from fairseq_ext import InputError, Translator
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.training.quantizing import save_quantized
from fairseq_ext.translation.engines import open_engine
from fairseq_ext.translation.engines.base import Search

CASES = [json.loads(line) for line in lines(ROOT / "tests/cases/translate.jsonl")]


def engine(trained, exact=False):
    return open_engine("ctranslate2", trained / "model", ("en", "zh"), "cpu", exact)


@pytest.mark.parametrize("exact", [False, True])
def test_the_english_cases_hold_even_for_a_toy_model(trained, exact):
    translate = Translator.load(trained / "model", exact=exact).translate
    for case in (case for case in CASES if case["lang"] == "en"):
        found, *parts = translate([case["text"], *case.get("parts", [])])
        assert all(any(one in found for one in some) for some in case.get("keep", [])), case
        assert re.fullmatch(case.get("pattern", ".*"), found), case
        assert not parts or "".join(found.split()) == "".join("".join(parts).split()), case


def test_a_line_gets_the_same_translation_and_attention_in_any_company(trained):
    int8, sentences = engine(trained), lines(trained / "data/test.en")[:40]
    search = Search(attention=True)
    alone = [int8.translate([sentence], search)[0][0].found for sentence in sentences]
    assert [ranked[0].found for ranked in int8.translate(sentences, search)] == alone


def test_the_int8_search_goes_on_until_its_likeliest_hypothesis_is_complete(trained):
    """A confident model's other hypotheses are poor, and end first."""
    sentences = lines(trained / "data/test.en")
    int8 = engine(trained)
    greedy, wide = (int8.translate(sentences, Search(beam, 0)) for beam in (1, 4))
    for (single,), (best, *_) in zip(greedy, wide, strict=True):
        assert best.found.log_probability >= single.found.log_probability - 1e-3


def test_weights_use_seven_bits_so_that_two_products_fit_in_sixteen(tmp_path):
    from ctranslate2.specs.common_spec import LinearSpec
    from ctranslate2.specs.model_spec import LayerSpec

    class Model(LayerSpec):
        def __init__(self):
            self.layer = LinearSpec()

        def save(self, folder):
            pass

    model = Model()
    model.layer.weight = np.array([[1.0, -0.5, 0.1], [0, 0, 0], [-20, 4, 0]], np.float32)
    model.validate()
    save_quantized(model, tmp_path)
    assert model.layer.weight.numpy().tolist() == [[63, -32, 6], [0, 0, 0], [-63, 13, 0]]
    assert model.layer.weight_scale.numpy()[[0, 2]] == pytest.approx([63, 3.15])


@pytest.mark.parametrize("exact", [False, True])
def test_a_translator_works_after_a_fork(trained, exact):
    english, chinese = next(iter(sample.UNSEEN.items()))
    program = f"""
import os, signal, sys, fairseq_ext
signal.alarm(90)
translator = fairseq_ext.Translator.load(sys.argv[1], "cpu", {exact})
translator.translate(["We like tea." + " We read books at home." * n for n in range(9)])
for uses_it in (True, False):
    if not os.fork():
        signal.alarm(60)
        sys.exit(print(*translator.translate([{english!r}])) if uses_it else 0)
    assert os.wait()[1] == 0
"""
    output = run("python", "-c", program, trained / "model", env=ENV | {"OMP_NUM_THREADS": "2"})
    assert output == f"{chinese}\n"


def test_an_unknown_engine_or_direction_is_refused(trained, tmp_path):
    model = shutil.copytree(trained / "model", tmp_path / "model")
    with pytest.raises(InputError, match="translates en to zh"):
        Translator.load(model, source="zh")
    manifest = json.loads((model / "manifest.json").read_text())
    (model / "manifest.json").write_text(json.dumps(manifest | {"engine": "os"}))
    with pytest.raises(InputError, match="needs the engine 'os'"):
        Translator.load(model)


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [
        ("source", "lang", 5),
        ("target", "lowercase", "no"),
        ("lengths", "longest_source", "9"),
        ("lengths", "target_per_source", 0),
        ("lengths", "penalty", None),
    ],
)
def test_a_wrong_type_in_the_text_rules_is_named(data, tmp_path, part, name, value):
    rules = json.loads((data / "text.json").read_text())
    rules[part][name] = value
    (tmp_path / "text.json").write_text(json.dumps(rules))
    with pytest.raises(InputError, match=f"text.json is damaged: {name}"):
        TextCodec.load(tmp_path)
