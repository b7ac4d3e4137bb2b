import sys

import pytest
import sample
from helpers import lines, run, write

from fairseq_ext.phrase_based.moses_ini import read_config


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reordering")
    pairs = sample.corpus(400)
    splits = {"train": pairs[:340], "valid": pairs[340:370], "test": pairs[370:]}
    options = []
    for name, part in splits.items():
        options += [f"--{name}", write(folder / f"{name}.tsv", map("\t".join, part))]
    quoting = [f"7\tcmn\t{pairs[-1][1]}", f"下雨了。{pairs[-1][1]}"]
    mono = write(folder / "mono.zh", ["他们喜欢猫。", "", pairs[-1][1], "他们喜欢猫。", *quoting])
    run(
        *("fairseq-ext", "recipe", "reordering", "-s", "en", "-t", "zh", *options, "--mono", mono),
        *("--out", folder / "it's a 文件夹", "--models", "wbe-mslr", "--rounds=2", "--epochs=1"),
    )
    return folder / "it's a 文件夹"


def test_the_table_has_every_system_with_its_rules_and_scores(out):
    cells = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines(out / "results.md"))
    header, _, *systems = (row for row in cells if len(row) == 8)
    rows = {row[0]: dict(zip(header, row, strict=True)) for row in systems}
    assert list(rows) == [
        *("distance", "wbe-mslr", "wbe-mslr + MLP", "wbe-mslr + RNN"),
        "wbe-mslr + RNN, unbalanced",
        *("wbe-mslr + both phrases, interpolated", "wbe-mslr + RNN, deleted rules free"),
        "wbe-mslr, random deletion",
    ]
    rebuilt = (f"wbe-mslr/{name}/table" for name in ("mlp", "rnn", "unbalanced"))
    full, mlp, rnn, natural = (
        f"{len(lines(out / path)):,}" for path in ("tables/phrase-table", *rebuilt)
    )
    assert [row["rules"] for row in rows.values()] == ["0", full, mlp, rnn, natural, full, rnn, rnn]
    assert all(float(row["BLEU"].split()[0]) > 60 for row in rows.values())


def test_only_the_control_lets_deleted_rules_go_free(out):
    charged, free = (
        read_config(out / f"wbe-mslr/{name}/tuning/moses.ini") for name in ("rnn", "free")
    )
    assert charged.reordering.path.samefile(free.reordering.path)
    assert (len(charged.reordering.default_scores), free.reordering.default_scores) == (8, ())


def test_monolingual_text_loses_repeats_and_references(out):
    assert lines(out / "tokens/mono.tgt") == ["他们 喜欢 猫 。"]


def test_the_model_translates_raw_text_after_a_move_and_without_torch(out, tmp_path):
    model = (out / "model").rename(tmp_path / "moved")
    translated = run(
        "fairseq-ext", "translate", model, stdin="Mary will learn Thai at school tomorrow.\n\n"
    )
    assert translated == "玛丽明天会在学校学泰语。\n\n"
    program = "import sys, fairseq_ext as f; f.Translator.load(sys.argv[1]); print(*sys.modules)"
    assert "torch" not in run(sys.executable, "-c", program, model).split()
