import re
import shutil

import sacrebleu
import yaml
from helpers import lines

from fairseq_ext import Translator
from fairseq_ext.storage import ModelKind, writing_folder
from fairseq_ext.training.card import Scores, copy_card, write_joint_card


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
    assert "None are recorded" in card.read_text("utf-8")
    assert not (model / "README.new.md").exists()

    edited = card.read_text("utf-8").replace("## Licence", "## Licence\n\nCC BY 4.0.")
    card.write_text(edited, "utf-8")
    assert Translator.load(model).translate(["We like to eat rice."]) == ["我们喜欢吃米饭。"]
    assert "README.new.md" in cli(*export, "--out", model)
    assert card.read_text("utf-8") == edited
    assert "# Translation from en to zh" in (model / "README.new.md").read_text("utf-8")

    (model / "README.new.md").write_text("half merged")
    assert "both are kept" in cli(*export, "--out", model)
    card.unlink()
    cli(*export, "--out", model)
    assert (model / "README.new.md").read_text() == "half merged"


def test_a_copy_of_a_model_gets_its_owners_card_and_never_an_earlier_models(trained, tmp_path):
    original, copy = (shutil.copytree(trained / "model", tmp_path / name) for name in "ab")
    (original / "README.md").write_text("CC BY 4.0")
    copy_card(original, copy)
    assert lines(copy / "README.md")[0] == "CC BY 4.0"
    (original / "README.md").unlink()
    copy_card(original, copy)
    assert not (copy / "README.md").exists()


def test_a_card_for_both_directions_has_one_header_and_the_scores_of_each(data, tmp_path):
    forward, backward = ("en", "zh-Hans"), ("zh-Hans", "en")
    for name, directions in {"a": [forward], "b": [backward], "both": [forward, backward]}.items():
        with writing_folder(tmp_path / name, "model", ModelKind("fairseq", directions)):
            pass
    parts = [(tmp_path / "a", data, Scores(12, 34, "")), (tmp_path / "b", data, Scores(56, 78, ""))]
    write_joint_card(tmp_path / "both", parts)
    _, header, text = (tmp_path / "both/README.md").read_text("utf-8").split("---")
    assert yaml.safe_load(header)["language"] == ["en", "zh"]
    assert re.findall(r"# Translation from (\S+)", text) == ["en", "zh-Hans"]
    assert re.findall(r"(\S+) BLEU", text) == ["12.00", "56.00"]
    assert text.count("THIS_FOLDER -s L -t L") == 2
