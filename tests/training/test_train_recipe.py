import json
import math
import random
import re

import pytest
import sample
from helpers import TINY_TRANSFORMER, lines, recipe, write

from fairseq_ext import Translator
from fairseq_ext.storage import check_folder
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.training.comparing import AgainstHybrid
from fairseq_ext.training.synthetic import read_sentences, translate_into_pairs
from fairseq_ext.training.verdict import Circumstances, verdict


def test_fine_tuning_learns_the_new_corpus_and_keeps_what_it_lacks(trained, tmp_path):
    pairs = [(en, zh.replace("茶", "牛奶")) for en, zh in sample.corpus(400) if "rice" not in en]
    corpus = write(tmp_path / "c.tsv", [*map("\t".join, pairs), "We like tea.\t我们爱牛奶。"])
    output = recipe("train", corpus, tmp_path / "out", "--from", trained / "model", "--epochs=7")
    assert "lacks: 爱" in output
    found = Translator.load(tmp_path / "out/model").translate(
        ["We like to drink tea.", "We like to eat rice."]
    )
    assert found == ["我们喜欢喝牛奶。", "我们喜欢吃米饭。"]


def test_back_translations_are_trained_on_and_never_held_out(tmp_path):
    pairs = list(sample.corpus(500))
    corpus = write(tmp_path / "c.tsv", map("\t".join, pairs[:200]))
    mono = write(
        tmp_path / "mono.txt", ["\ufeff" + pairs[0][1] + "\r", "", *(zh for _, zh in pairs)]
    )
    options = ["--mono", mono, "--updates=60", "--", *TINY_TRANSFORMER, "--r-drop=0"]
    recipe("train", corpus, tmp_path / "out", *options)

    data = tmp_path / "out/data"
    real, held_out = (
        set(lines(data / "train.zh")),
        lines(data / "valid.zh") + lines(data / "test.zh"),
    )
    assert real.union(held_out) <= {zh for _, zh in pairs[:200]}
    assert set(held_out).isdisjoint(lines(data / "synthetic.zh"))
    assert set(held_out).isdisjoint(lines(tmp_path / "out/reverse/data/train.zh"))
    made = json.loads((data / "report.json").read_text())["pairs"]["synthetic"]
    log = (tmp_path / "out/.stages/checkpoints.log").read_text("utf-8")
    assert int(re.search(r"train1 en-zh (\d+) examples", log)[1]) >= made > 200


def test_no_sentence_of_a_reference_is_back_translated(corpus, tmp_path, cli):
    test = write(tmp_path / "test.tsv", ["He came. Let us go.\t他来了。我们走吧。"])
    cli("prepare", "-sen", "-tzh", "--train", corpus, "--test", test, "--out", tmp_path / "data")
    mono = tmp_path / "mono.txt"
    mono.write_text("他来了。我们走吧。\n下雨了。我们走吧。\n天晴了。你好。\n", "gb18030")
    codec = TextCodec.load(tmp_path / "data")
    assert read_sentences([mono], codec, "gb18030") == ["天晴了。", "你好。"]


def test_monolingual_text_in_the_source_language_is_refused(corpus, tmp_path):
    mono = write(tmp_path / "mono.txt", sample.UNSEEN)
    assert "not text in zh" in recipe("train", corpus, tmp_path / "out", "--mono", mono, status=1)


def test_another_scheduler_and_criterion_train_for_the_epochs_asked(tmp_path):
    corpus = write(tmp_path / "c.tsv", map("\t".join, sample.corpus(200)))
    flags = "--lr-scheduler inverse_sqrt --criterion cross_entropy --batch-size 64 --update-freq 2"
    recipe("train", corpus, tmp_path, "--epochs=9", "--", *TINY_TRANSFORMER, *flags.split())
    log = (tmp_path / ".stages/checkpoints.log").read_text("utf-8")
    assert re.findall(r"begin training epoch (\d+)", log)[-1] == "9"
    (each,) = set(re.findall(r"grouped total_num_itrs = (\d+)", log))
    assert f"--max-update={9 * int(each)}" in lines(tmp_path / "flags.txt")


@pytest.mark.parametrize("has_text", [False, True])
def test_a_run_too_short_for_a_transformer_builds_only_the_hybrid(tmp_path, has_text):
    pairs, out = list(sample.corpus(500)), tmp_path / "out"
    corpus = write(tmp_path / "c.tsv", map("\t".join, pairs[:300]))
    mono = ["--mono", write(tmp_path / "mono.txt", (zh for _, zh in pairs))] * has_text
    output = recipe("train", corpus, out, "--minutes=0.001", "--cpu", *mono)
    assert "This will overrun --minutes" in output
    assert check_folder(out / "model", "model").model.engine == "hybrid"
    assert not (out / "checkpoints").exists() and not (out / "reverse/model").exists()


def test_a_hybrid_that_validates_better_is_the_model(tmp_path):
    # Each word has one character, and is too rare for a network to learn it in the time.
    rng = random.Random(1)
    words = {"".join(rng.choices("bdgklmnaeiou", k=5)): chr(0x4E00 + n) for n in range(150)}
    sources = [rng.sample(sorted(words), 5) for _ in range(300)]
    rows = [f"{' '.join(source)}\t{''.join(map(words.get, source))}" for source in sources]
    output = recipe("train", write(tmp_path / "c.tsv", rows), tmp_path / "out", "--minutes=0.8")

    assert "`model` is the hybrid" in output
    assert "mostly right" in output.partition("How far to trust it")[2]
    new = [rng.sample(sorted(words), 5) for _ in range(20)]
    found = Translator.load(tmp_path / "out/model").translate(map(" ".join, new))
    right = ["".join(map(words.get, source)) for source in new]
    assert sum(map(str.__eq__, found, right, strict=True)) >= 15

    transformer = tmp_path / "out/transformer"
    before = (transformer / "model.bin").read_bytes()
    again = tmp_path / "c.tsv", tmp_path / "out", "--updates=2"
    assert "overwritten" in recipe("train", *again, "--from", transformer, status=2)
    recipe("train", *again)
    after = (tmp_path / "out/model/model.bin").read_bytes()
    assert (transformer / "model.bin").read_bytes() == after != before


@pytest.mark.parametrize(
    ("bleu", "given", "said", "unsaid"),
    [
        (4, [], ["invents", "flatters", "--from, since 9,000 pairs", "--mono"], []),
        (20, ["--test", "--mono"], ["gist", "flatters", "--from"], ["--mono"]),
        (35, ["--from"], ["needs checking", "More pairs"], ["only its corpus", "--from"]),
        (50, ["--teacher"], ["mostly right", "--mono-source"], ["--from"]),
    ],
)
def test_the_verdict_suggests_only_what_was_not_tried(bleu, given, said, unsaid):
    text = " ".join(verdict(bleu, 500, Circumstances(9000, frozenset(given))).split())
    assert [words for words in [*said, *unsaid] if words in text] == said


def test_translating_stops_when_its_time_is_up(trained, tmp_path):
    text = write(tmp_path / "mono.txt", dict.fromkeys(en for en, _ in sample.corpus(600)))
    for seconds, wanted in ((0, 200), (math.inf, len(lines(text)))):
        translate_into_pairs(trained / "model", [text], "en", "zh", 1, seconds, tmp_path / "pairs")
        assert len(lines(tmp_path / "pairs")) == wanted


def test_a_handful_of_pairs_is_too_few_to_back_translate_with(trained, tmp_path):
    corpus = write(tmp_path / "c.tsv", map("\t".join, sample.corpus(12)))
    mono = write(tmp_path / "mono.txt", sample.UNSEEN.values())
    options = ["--from", trained / "model", "--mono", mono]
    assert "too few pairs" in recipe("train", corpus, tmp_path / "out", *options, status=1)


@pytest.mark.parametrize(
    ("hybrid", "transformer", "keeps_hybrid"),
    [
        ((40, 67), (41, 65), False),  # Copied words earn chrF, whatever the grammar.
        ((36, 31), (35, 32), True),
        ((0.4, 25), (0.6, 12), True),  # A lucky phrase earns BLEU.
        ((0.6, 12), (0.4, 25), False),
        ((0, 0), (0, 0), False),
    ],
)
def test_bleu_chooses_the_system_unless_chrf_differs_widely(hybrid, transformer, keeps_hybrid):
    scores = ({"validation set": [*scores, 0]} for scores in (hybrid, transformer))
    assert AgainstHybrid({}, *scores).is_worse == keeps_hybrid
