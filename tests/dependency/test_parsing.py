"""From a treebank to translating raw Thai."""

import json
import shutil

import numpy as np
import pytest
import torch
import toys
from helpers import TINY_TRANSFORMER, lines, run, tagged, write
from torch.testing import assert_close

from fairseq_ext import Translator
from fairseq_ext.cli.main import main
from fairseq_ext.formats.conllu import read_conllu
from fairseq_ext.parsing import sources
from fairseq_ext.parsing.mapping import learn_map
from fairseq_ext.storage import check_folder

THAI_TO_CHINESE = ["-s", "th", "-t", "zh", "--train"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("thai")
    toys.treebank(folder / "th.conllu", 600, "th")
    toys.treebank(folder / "unseen.conllu", 40, "th", seed=2)
    toys.thai_chinese(folder / "corpus.tsv", 600)
    return folder


@pytest.fixture(scope="module")
def parser(folder, encoder):
    options = "--lang", "th", "--encoder", encoder, "--epochs", 6, "--out", folder / "parser"
    assert main(list(map(str, ["parser", "train", folder / "th.conllu", *options]))) == 0
    return folder / "parser"


def test_parser_learns_a_toy_grammar(cli, parser, folder):
    scores = json.loads(cli("parser", "evaluate", parser, folder / "unseen.conllu", "--json"))
    assert scores["given words"]["las"] > 98
    assert scores["raw text"]["uas"] > 70  # The segmenter knows some pairs of words as one.


def test_parse_writes_conllu_for_any_text(cli, parser, tmp_path):
    long = "แมวกินปลา " * 70  # more than the encoder reads at once
    output = cli("parser", "parse", parser, stdin=f"แมวกินปลา\n\n</s> #\t|\nแมว\n{long}\n")
    first, odd, single, whole = read_conllu(write(tmp_path / "out.conllu", [output]))
    assert first.tree.heads == [2, 0, 2]
    assert first.tree.labels == ["nsubj", "root", "obj"]
    assert (odd.text, single.tree.heads, whole.text) == ("</s> # |", [0], long.strip())
    assert "# sent_id = 3\n" in output


def test_map_recovers_a_known_rotation():
    torch.manual_seed(1)
    centres = torch.randn(12, 16) * torch.linspace(2, 0.5, 16)
    target = centres[torch.linspace(1, 5, 12).multinomial(600, True)] + torch.randn(600, 16) / 2
    skew = torch.randn(16, 16).triu(1)
    skew = skew - skew.T
    rotation = torch.matrix_exp(1.5 * skew / torch.linalg.matrix_norm(skew, 2))  # by up to 86°
    source = (target @ rotation.T)[torch.randperm(600)]
    assert_close(learn_map(source, target), rotation, atol=0.01, rtol=0)


def test_parser_from_english_keeps_an_orthogonal_map(cli, folder, encoder, tmp_path):
    english = toys.treebank(tmp_path / "en.conllu", 100, "en")
    text = write(tmp_path / "text", [row.split("\t")[0] for row in lines(folder / "corpus.tsv")])
    options = "--lang", "th", "--encoder", encoder, "--map", text, "--out", tmp_path / "parser"
    assert "word order of th" in cli("parser", "train", english, *options)
    (mapping,) = sources.load(tmp_path / "parser").mapping
    assert_close(mapping @ mapping.T, torch.eye(64), atol=1e-4, rtol=0)


def test_given_trees_stay_with_their_sentences_through_cleaning(cli, tmp_path):
    found = list(toys.sentences(60, "en"))
    pairs = [" ".join(row[0] for row in rows) + f"\t{chinese}" for rows, chinese in found]
    corpus = write(tmp_path / "corpus.tsv", ["no translation\t", *pairs, *pairs[:9]])
    trees = toys.treebank(tmp_path / "trees.conllu", 60, "en")
    options = "-s", "en", "-t", "zh", "--train", corpus, "--conllu", trees, "--bpe", "none"
    cli("prepare", *options, "--out", tmp_path / "data")

    heads = {" ".join(row[0] for row in rows): [row[2] for row in rows] for rows, _ in found}
    expected = [
        [0, head and head - word]
        for line in lines(tmp_path / "data/train.en")
        for word, head in enumerate([*heads[line], 0], 1)
    ]
    assert np.load(tmp_path / "data/train.trees.npy").tolist() == expected

    write(corpus, [*pairs, f"big big {pairs[0]}大大"])
    error = cli("prepare", *options, "--out", tmp_path / "other", status=1)
    assert "corpus.tsv:61: this sentence has no tree" in error
    assert f"It has {len(found[0][0]) + 2} words; the closest tree, at {trees}:1," in error
    assert not (tmp_path / "other").exists()


def test_parser_for_another_language_is_refused(cli, parser, corpus, tmp_path):
    options = "-s", "en", "-t", "zh", "--train", corpus, "--out", tmp_path / "data"
    assert "for th, not en" in cli("prepare", *options, "--parser", parser, status=1)


def test_stanza_pipeline_is_used_and_kept(cli, folder, tmp_path):
    from stanza.models import parser, tagger

    shared = (
        f"--train_file {folder}/th.conllu --eval_file {folder}/unseen.conllu --lang th "
        f"--shorthand th_toy --save_dir {tmp_path}/stanza --no_pretrain --no_char --max_steps 60 "
        "--eval_interval 60 --batch_size 200 --hidden_dim 32 --deep_biaff_hidden_dim 32 "
        "--num_layers 1 --optim adam --lr 0.02 --dropout 0 --word_dropout 0 --no_second_optim"
    ).split()
    tagger.main(shared)
    parser.main([*shared, "--no_checkpoint"])
    options = "--stanza", tmp_path / "stanza", "--out", tmp_path / "data"
    cli("prepare", *THAI_TO_CHINESE, folder / "corpus.tsv", *options)
    shutil.rmtree(tmp_path / "stanza")
    (tree,) = sources.load(tmp_path / "data").parse([["แมว", "ดำ", "กิน", "ปลา"]])
    assert tree.heads == [3, 1, 0, 3]


def test_sweep_trains_a_parser_on_the_users_trees(encoder, tmp_path):
    corpus, trees = (
        toys.thai_chinese(tmp_path / "c.tsv", 80),
        toys.treebank(tmp_path / "t", 80, "th"),
    )
    command = "fairseq-ext", "recipe", "dependency", *THAI_TO_CHINESE, corpus
    options = "--conllu", trees, "--encoder", encoder, "--sweep", "layers"
    output = run(*command, *options, "--out", tmp_path, "--updates", 2, "--", *TINY_TRANSFORMER)
    assert "| layer 1, λ = 0.65,0.20,0.15 " in output and "layer 2" not in output
    assert sources.load(tmp_path / "data").parse([["แมว", "กิน", "ปลา"]])[0].heads == [2, 0, 2]


def test_recipe_leaves_a_model_that_parses_raw_text(cli, parser, folder, tmp_path):
    out = tmp_path / "run"
    command = "fairseq-ext", "recipe", "dependency", *THAI_TO_CHINESE, folder / "corpus.tsv"
    options = "--parser", parser, "--out", out, "--updates", 150, "--merges", 30
    flags = "--encoder-layers=2", "--dependency-heads=3", "--supervision=0.2"
    run(*command, *options, "--", *TINY_TRANSFORMER, *flags)
    table = (out / "results.md").read_text()
    assert table.count(", p = ") == 10
    assert "random trees" in table and "supervised head" in table
    report = (out / "report.html").read_text()
    assert (report.count("attention to the source"), report.count("weights, D")) == (6, 4)

    checkpoint = out / "supervised/checkpoints/checkpoint_best.pt"
    cli("export", checkpoint, "--data", out / "data", "--out", tmp_path / "supervised")
    assert check_folder(tmp_path / "supervised", "model").model.engine == "ctranslate2"
    assert not (tmp_path / "supervised/parser.safetensors").exists()

    checkpoint = out / "near/checkpoints/checkpoint_best.pt"
    cli("export", checkpoint, "--data", out / "data", "--lenpen=1.5", "--out", tmp_path / "model")
    text, generated = lines(out / "data/test.th"), lines(out / "near/test.hyp")
    assert len(set(generated)) > len(generated) / 2
    shutil.rmtree(out)
    assert Translator.load(tmp_path / "model").translate(text) == generated
    interactive = "fairseq-interactive", tmp_path / "model", "--user-dir", "fairseq_ext"
    search = "--path", tmp_path / "model/model.pt", "--beam=4", "--lenpen=1.5", "--buffer-size=7"
    output = run(*interactive, *search, "--batch-size", 3, stdin="\n".join(text))
    assert tagged(output, "D") == generated
