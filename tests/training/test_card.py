import re
import shutil

import sacrebleu
import yaml
from helpers import lines

from fairseq_ext import Translator


def test_a_recipes_model_has_a_card_with_its_languages_data_and_scores(trained):
    text = (trained / "model/README.md").read_text("utf-8")
    assert yaml.safe_load(text.split("---")[1])["language"] == ["en", "zh"]
    text = " ".join(text.split())
    assert f"from {len(lines(trained / 'data/train.en')):,} sentence pairs" in text
    sources, references = (lines(trained / f"data/test.{lang}") for lang in ("en", "zh"))
    found = Translator.load(trained / "model").translate(sources)
    bleu = sacrebleu.corpus_bleu(found, [references], tokenize="zh").score
    assert re.search(r"On (\d+) test sentences it scores (\S+) BLEU", text).groups() == (
        str(len(sources)),
        f"{bleu:.2f}",
    )
    assert str(trained.parent) not in text


def test_an_edited_card_is_kept_and_leaves_the_model_usable(trained, tmp_path, cli):
    model = shutil.copytree(trained / "model", tmp_path / "model")
    card = model / "README.md"
    export = ["export", trained / "checkpoints/checkpoint_best.pt", "--data", trained / "data"]
    cli(*export, "--out", model)
    assert "It has not been tested" in card.read_text("utf-8")
    assert not (model / "README.new.md").exists()

    edited = card.read_text("utf-8").replace("## Licence", "## Licence\n\nCC BY 4.0.")
    card.write_text(edited, "utf-8")
    assert Translator.load(model).translate(["We like to eat rice."]) == ["我们喜欢吃米饭。"]
    assert "README.new.md" in cli(*export, "--out", model)
    assert card.read_text("utf-8") == edited
    assert "# Translation from en to zh" in (model / "README.new.md").read_text("utf-8")
