"""Each reader, given a damaged copy of a good file, either names that file in an `InputError` or
returns something that its first user can work with."""

import io
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from fuzzing import damage, flip, fuzz, may_refuse
from helpers import ROOT, write

from fairseq_ext.corpus.given_trees import GivenTrees
from fairseq_ext.evaluation.attachment import attachment_scores
from fairseq_ext.formats.conllu import read_conllu
from fairseq_ext.formats.parallel import read_corpus
from fairseq_ext.ngrams.arpa import read_arpa
from fairseq_ext.ngrams.snapshot import snapshot_of, write_snapshot
from fairseq_ext.phrase_based.corpus import read_pairs
from fairseq_ext.phrase_based.decoder import Decoder
from fairseq_ext.phrase_based.links import read_links
from fairseq_ext.phrase_based.moses_ini import read_config
from fairseq_ext.phrase_based.rebuilding import interpolate, rebuild
from fairseq_ext.phrase_based.rows import count_rules, read_rules
from fairseq_ext.phrase_based.tables import write_tables
from fairseq_ext.quality.examples import read_examples
from fairseq_ext.quality.words import WordSplitter
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.trees import fit_tree
from fairseq_ext.translation.glossary import Glossary
from fairseq_ext.translation.memory.corrections import Corrections
from fairseq_ext.translation.memory.entries import Memory

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MOSES = ROOT / "tests/cases/moses"
RULES = "reordering-table.wbe-msd-bidirectional-fe"
ENGLISH, CHINESE = Rules("en", "word"), Rules("zh", "char")
PAIRS = [
    ("Hello, Tom.", "你好，汤姆。"),
    ("It is cold.", "天冷。"),
    ("I have 2 cats.", "我有2只猫。"),
]
CORPORA = {
    "c.tsv": [f"{en}\t{zh}\tCC-BY 2.0 #1" for en, zh in PAIRS],
    "c.csv": ["sep=;", "id;en;zh", *(f'1;"{en}";{zh}' for en, zh in PAIRS)],
    "c.txt": [f"{en} ||| {zh}" for en, zh in PAIRS],
    "c.jsonl": [json.dumps({"translation": {"en": en, "zh": zh}}) for en, zh in PAIRS],
    "c.tmx": [
        "<tmx><body>",
        *(
            f'<tu><tuv xml:lang="en"><seg>{en}<ph x="1">%s</ph></seg></tuv>'
            f'<tuv xml:lang="zh"><seg>{zh}</seg></tuv></tu>'
            for en, zh in PAIRS
        ),
        "</body></tmx>",
    ],
    "c.xlf": [
        '<xliff><file source-language="en" target-language="zh">',
        *(f"<trans-unit><source>{a}</source><target>{b}</target></trans-unit>" for a, b in PAIRS),
        "</file></xliff>",
    ],
    "c.po": [f'msgid "{en}"\nmsgstr "{zh}"\n' for en, zh in PAIRS],
    "c.en": [en for en, _ in PAIRS],
    "c.zh": [zh for _, zh in PAIRS],
}
TREEBANK = """# text = Geh zum Haus.
1 Geh _ VERB _ _ 0 root _ _
2-3 zum _ _ _ _ _ _ _ _
2 zu _ ADP _ _ 4 case _ _
3 dem _ DET _ _ 4 det _ _
4 Haus _ NOUN _ _ 1 obl _ SpaceAfter=No
4.1 geh _ _ _ _ _ _ _ _
5 . _ PUNCT _ _ 1 punct _ _

1 Ja _ INTJ _ _ 0 root _ _
""".replace(" ", "\t").split("\n")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing")


@pytest.fixture(scope="module")
def system(folder):
    return shutil.copytree(MOSES, folder / "moses")


def assert_decodes(config):
    sentences = [["the", "red", "dog", "sees", "a", "zebra", "."], ["house"], []]
    for sentence, found in zip(sentences, Decoder(config, 1).decode(sentences, 3), strict=True):
        assert bool(found.best) == bool(sentence)
        assert np.isfinite(found.totals).all() and np.isfinite(found.features).all()


@fuzz
def test_corpus(folder, random):
    name = random.choice(list(CORPORA))
    paths = {name: write(folder / name, rows) for name, rows in CORPORA.items()}
    path = paths[name]
    if name in ("c.en", "c.zh"):
        damage(path, random)
        path = folder / "c"
    else:
        path = path.rename(folder / (name + random.choice(["", ".gz"])))
        damage(path, random)
    with may_refuse(path):
        corpus = read_corpus(path, ENGLISH.language, CHINESE.language)
        assert len(corpus.sources) == len(corpus.targets) > 0
        for rules, side in ((ENGLISH, corpus.sources), (CHINESE, corpus.targets)):
            for line in map(rules.normalize, side):
                assert rules.tokenizer.join(" ".join(rules.tokenizer.split(line))) == line


@fuzz
def test_memory_and_glossary(folder, random):
    name, languages = random.choice(list(CORPORA)[:-2]), (ENGLISH.language, CHINESE.language)
    shutil.rmtree(home := folder / "memory", ignore_errors=True)
    home.mkdir()
    rows = list(map("\t".join, PAIRS)) if name == "c.tsv" else CORPORA[name]
    damage(path := write(home / name, rows), random)
    before = None
    with may_refuse(path):
        for match in Glossary.load([path], *languages).find("It is cold."):
            assert match.target
        before = Memory.load([path], *languages)
        Corrections(path, *languages, "utf-8").add("A new one.", "新的。")
    if before is not None:
        after = Memory.load([path], *languages)
        assert after.find("A new one.") == "新的。"
        assert all(after.find(source) == before.find(source) for source, _ in PAIRS)


@fuzz
def test_treebank(folder, random):
    damage(path := write(folder / "trees.conllu", TREEBANK), random)
    with may_refuse(path):
        given_trees = GivenTrees([path], ENGLISH, "utf-8")
        for sentence in read_conllu(path):
            tree = sentence.written_tree
            assert tree.heads.count(0) == 1
            tree = replace(tree, words=list(map(ENGLISH.normalize, tree.words)))
            assert attachment_scores([tree], [tree]).uas == 100
            line = ENGLISH.normalize(" ".join(tree.words))
            pieces = ENGLISH.tokenizer.split(line)
            links = fit_tree(given_trees.find(line), pieces, ENGLISH)
            places = links + np.arange(len(pieces) + 1)[:, None]
            assert ((places >= 0) & (places <= len(pieces))).all()


@pytest.mark.parametrize("name", ["decode/lm.arpa", "phrase-table", RULES, "decode/wbe-msd.ini"])
@fuzz
def test_files_of_the_decoder(system, name, random):
    damage(path := system / name, random)
    try:
        with may_refuse(path.name):
            config = read_config(system / "decode/wbe-msd.ini")
            if all(file.is_file() for file in config.files):
                assert_decodes(config)
    finally:
        shutil.copy(MOSES / name, path)


@fuzz
def test_snapshot(folder, random):
    path = shutil.copy(MOSES / "decode/lm.arpa", folder / "lm")
    snapshot_of(path).unlink(missing_ok=True)
    write_snapshot(read_arpa(path), path)
    with np.load(snapshot_of(path)) as stored:
        arrays = list(stored.values())
    place = random.randrange(len(arrays))
    old = arrays[place]
    changed = [old.astype(float), old.astype(str), old.ravel()[1:], old[None], old * np.nan]
    arrays[place : place + 1] = random.choice([[], [old], *([new] for new in changed)])
    np.savez(data := io.BytesIO(), *arrays)
    snapshot_of(path).write_bytes(random.choice([data.getvalue(), flip(data.getvalue(), random)]))
    assert_decodes(replace(read_config(MOSES / "decode/distance.ini"), language_model=path))


@fuzz
def test_tables_to_interpolate(folder, random):
    paths = [shutil.copy(MOSES / name, folder / name) for name in (RULES, "phrase-table")]
    damage(random.choice(paths), random)
    with may_refuse(*paths):
        policy = interpolate(lambda rules: np.ones_like(rules.values) / 3, paths[1], 2)
        rebuild(paths[0], policy, folder / "rebuilt")
        for rules in read_rules(folder / "rebuilt"):
            assert np.allclose(rules.values.sum(axis=-1), 1, atol=1e-4)


@fuzz
def test_aligned_text(folder, random):
    names = ["corpus.src", "corpus.tgt", "corpus.align"]
    paths = [shutil.copy(MOSES / name, folder / name) for name in names]
    damage(random.choice(paths), random)
    with may_refuse(*paths):
        sides = read_pairs(*paths[:2])
        pairs = write_tables(*sides, read_links(paths[2], *sides), folder / "tables")
        assert count_rules(folder / "tables" / RULES) == pairs


@fuzz
def test_quality_examples(folder, random):
    files = {"src": CORPORA["c.zh"], "mt": CORPORA["c.en"], "pe": CORPORA["c.en"][::-1]}
    paths = [write(folder / f"qe.{suffix}", rows) for suffix, rows in files.items()]
    (folder / "qe.hter").unlink(missing_ok=True)
    if random.random() < 0.5:
        paths.append(write(folder / "qe.hter", [0, 0.25, 1.5]))
    damage(random.choice(paths), random)
    with may_refuse(*paths):
        examples = read_examples(folder / "qe", WordSplitter("zh"), WordSplitter("en"), "utf-8")
        assert examples and all(0 <= example.label <= 1 for example in examples)
