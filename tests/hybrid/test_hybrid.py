"""An invented language with one character for each word, and adjectives after their nouns."""

import json
import random
import shutil

import numpy as np
import pytest
import safetensors.numpy
from helpers import lines, run, write

from fairseq_ext import Translator
from fairseq_ext.errors import InputError
from fairseq_ext.hybrid.dictionary import read_entries
from fairseq_ext.hybrid.system import Hybrid
from fairseq_ext.storage import ModelKind, writing_folder
from fairseq_ext.text.codec import TextCodec

RNG = random.Random(1)
SPELLINGS = sorted({"".join(RNG.choices("bdgklmnaeiou", k=6)) for _ in range(100)})
MEANING = {word: chr(0x4E00 + number) for number, word in enumerate(SPELLINGS)}
NOUNS, ADJECTIVES, VERBS = SPELLINGS[:50], SPELLINGS[50:80], SPELLINGS[80:]


def pairs(count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        first, second = (
            [rng.choice(NOUNS), *rng.sample(ADJECTIVES, rng.randrange(2))] for _ in range(2)
        )
        verb = [rng.choice(VERBS)]
        turned = first[::-1] + verb + second[::-1]
        yield " ".join(first + verb + second), "".join(map(MEANING.get, turned))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hybrid")
    corpus = write(folder / "c.tsv", map("\t".join, pairs(1200, 1)))
    # New words, made of the corpus's letters and characters.
    words = write(folder / "words.tsv", ["zh\ten", f"{MEANING[NOUNS[0]] * 2}\tMangodulik"])
    mono = write(folder / "mono.txt", (target for _, target in pairs(3000, 2)))
    other = write(folder / "other.tsv", (f"บ้าน {n}\t我们明天去北京{n}次" for n in range(50)))
    run(
        "fairseq-ext", "recipe", "train", "-s", "en", "-t", "zh", "--train", corpus,
        "--systems", "hybrid", "--dictionary", words, "--mono", mono, "--also", f"th:{other}",
        "--out", folder / "out",
    )  # fmt: skip
    return folder / "out"


def test_new_sentences_get_the_right_words_in_the_right_order(out):
    sources, right = zip(*pairs(50, 3), strict=True)
    found = Translator.load(out / "model").translate(sources)
    assert sum(map(str.__eq__, found, right, strict=True)) >= 47


@pytest.mark.parametrize("word", ["mangodulik", "mangodulika"])
def test_a_dictionary_gives_a_word_that_the_corpus_lacks_even_with_a_suffix(out, word):
    (found,) = Translator.load(out / "model").translate([f"{word} {VERBS[0]} {NOUNS[1]}"])
    assert found == MEANING[NOUNS[0]] * 2 + MEANING[VERBS[0]] + MEANING[NOUNS[1]]


def test_the_results_say_which_inputs_were_used(out):
    rows = [row for row in lines(out / "results.md") if row.startswith("|")]
    fates = {name: next(row for row in rows if name in row) for name in ("mono", "other", "words")}
    assert "Used" in fates["mono"]
    assert "Used" in fates["words"]
    assert "Left out" in fates["other"]


def test_a_dictionary_gives_no_held_out_sentence_away(out, tmp_path):
    data = TextCodec.load(out / "data")
    held_out = lines(out / "data/test.en")[0].upper(), lines(out / "data/test.zh")[0]
    rows = ["en\tzh", "\t".join(held_out), f"{NOUNS[0]}\t{MEANING[NOUNS[0]]}"]
    entries = read_entries(write(tmp_path / "words.tsv", rows), data, "utf-8")
    assert [source for source, _ in entries] == [NOUNS[0]]


def test_a_word_alone_is_not_dropped_however_cheap_that_is(out, tmp_path):
    def change(content):
        return json.dumps(json.loads(content) | {"dropped": 4}).encode()

    translator = Translator.load(rewritten(out / "model", tmp_path / "m", "weights.json", change))
    assert translator.translate(NOUNS[:5]) == list(map(MEANING.get, NOUNS[:5]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--systems=hybrid", "--epochs=3"], "are for the Transformer"),
        (["--systems=transformer", "--dictionary=d.tsv"], "are for the hybrid"),
        (["--dictionary=missing.tsv"], "missing.tsv"),
        (["--also=more.tsv"], "a language and a corpus"),
    ],
)
def test_options_that_cannot_work_are_refused_before_any_training(out, tmp_path, options, message):
    command = "fairseq-ext", "recipe", "train", "-sen", "-tzh", "--train", out.parent / "c.tsv"
    status = 1 if "missing" in message else 2
    assert message in run(*command, *options, "--out", tmp_path, status=status)
    assert not (tmp_path / "data").exists()


def test_numbers_and_placeholders_are_carried_over(out):
    (found,) = Translator.load(out / "model").translate([f"{NOUNS[2]} {VERBS[1]} %s 48213"])
    assert found.startswith(MEANING[NOUNS[2]] + MEANING[VERBS[1]])
    assert "%s" in found
    assert "48213" in found


def test_a_sentence_is_translated_alike_alone_and_among_others(out):
    translator, sources = Translator.load(out / "model"), [source for source, _ in pairs(20, 4)]
    assert translator.review(sources) == [translator.review([line])[0] for line in sources]


def test_the_features_of_each_derivation_add_up_to_its_score(out):
    system = Hybrid.load(out / "model")
    side = system.codec.source
    for source, _ in pairs(10, 5):
        lattice = system.search(side.encode(f"{source} mangodulik {source}"), None)
        totals = lattice.features(lattice.best_paths(20)) @ system.weights
        assert totals[0] == pytest.approx(lattice.pool["score"][lattice.complete].max(), abs=1e-3)
        assert (np.diff(totals) < 1e-3).all()


def rewritten(model, folder, name, change):
    """Copy a model with one file changed, and with a manifest that vouches for it."""
    with writing_folder(folder, "model", ModelKind("hybrid", [("en", "zh")])) as new:
        for path in set(model.iterdir()) - {model / "manifest.json"}:
            shutil.copy(path, new)
        (new / name).write_bytes(change((model / name).read_bytes()))
    return folder


@pytest.mark.parametrize("array", ["02", "03", "04", "07", "12"])
@pytest.mark.parametrize("value", [-5, 10**8])
def test_a_table_that_points_outside_itself_is_refused(out, tmp_path, array, value):
    def change(content):
        arrays = {name: one.copy() for name, one in safetensors.numpy.load(content).items()}
        arrays[array][-1] = value
        return safetensors.numpy.save(arrays)

    with pytest.raises(InputError, match=r"tables\.safetensors"):
        Translator.load(rewritten(out / "model", tmp_path / "m", "tables.safetensors", change))


def test_a_weight_that_is_no_number_is_refused(out, tmp_path):
    def change(content):
        return json.dumps(json.loads(content) | {"jump": float("nan")}).encode()

    with pytest.raises(InputError, match=r"weights\.json"):
        Translator.load(rewritten(out / "model", tmp_path / "m", "weights.json", change))


def test_a_model_keeps_its_encoder_and_translates_a_sentence_too_long_for_it(
    out, encoder, tmp_path, cli
):
    steps = "--data", out / "data", "--links", out / "hybrid/links"
    own = shutil.copytree(encoder, tmp_path / "encoder")
    cli("hybrid", "context", *steps, "--encoder", own, "--out", tmp_path / "context")
    shutil.rmtree(own)
    cli(
        "hybrid",
        "build",
        *steps,
        "--context",
        tmp_path / "context",
        "--rounds=2",
        "--out",
        tmp_path / "model",
    )
    sources, right = zip(*pairs(30, 3), strict=True)
    found = Translator.load(tmp_path / "model").translate(sources)
    assert sum(map(str.__eq__, found, right, strict=True)) >= 27

    system = Hybrid.load(tmp_path / "model")
    long = system.codec.source.encode(" ".join(sources * 3))
    assert system.reader.vectors([long])[0].shape[0] == len(long) + 2


def test_both_ways_gives_one_model_for_two_directions(tmp_path, cli):
    corpus, words = tmp_path / "c.tsv", tmp_path / "words.tsv"
    corpus.write_text("\n".join(map("\t".join, pairs(600, 1))), "gb18030")
    words.write_text("\n".join(map("\t".join, MEANING.items())), "gb18030")
    options = "--train", corpus, "--systems=hybrid", "--both-ways", "--minutes=1"
    options += "--lowercase", "--encoding=gb18030", "--dictionary", words
    run("fairseq-ext", "recipe", "train", "-sen", "-tzh", *options, "--out", tmp_path / "out")
    model = shutil.copytree(tmp_path / "out/model", tmp_path / "copy")
    source, target = (
        f"{NOUNS[3]} {VERBS[2]} {NOUNS[4]}",
        "".join(map(MEANING.get, [NOUNS[3], VERBS[2], NOUNS[4]])),
    )
    assert cli("translate", model, "-s", "en", stdin=source).strip() == target
    assert cli("translate", model, "-s", "zh", stdin=target).strip().lower() == source
    assert TextCodec.load(model / "direction2").target.rules.lowercase
    assert "100 entries" in (tmp_path / "out/backward/results.md").read_text()
    assert "choose one with -s and -t" in cli("translate", model, stdin=source, status=1)
    assert lines(tmp_path / "out/backward/data/test.zh") == lines(
        tmp_path / "out/forward/data/test.zh"
    )
    assert (model / "README.md").read_text("utf-8").count("# Translation from") == 2

    one_way = [option for option in options if option != "--both-ways"]
    run("fairseq-ext", "recipe", "train", "-sen", "-tzh", *one_way, "--out", tmp_path / "out")
    assert not list((tmp_path / "out/model").glob("direction*"))
