"""Writes the archives beside this file: tiny folders of format version 1, and their outputs.

    git worktree add ../release b0b4385
    python tests/storage/format1/write.py ../release

The folders are written, and the commands in `outputs.json` are run, by that checkout's code
alone. All the text is model-written: the demo sample and the toy data of the tests.
"""

import json
import os
import shlex
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
TRAIN = (
    "fairseq-train --user-dir fairseq_ext --optimizer fused_adam --precision fp32 "
    "--no-epoch-checkpoints --validate-interval 1000 --save-interval 1000 --batch-size 32 "
    "--lr 0.01 --clip-norm 1"
)
TRANSLATOR = f"{TRAIN} --criterion fused_cross_entropy --label-smoothing 0.1"
TRANSFORMER = (
    "--encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 32 --encoder-ffn-embed-dim 48 "
    "--encoder-attention-heads 2 --decoder-attention-heads 2 --encoder-normalize-before "
    "--decoder-normalize-before --share-decoder-input-output-embed --dropout 0 "
    "--lr-scheduler inverse_sqrt --warmup-updates 100"
)
PAIRS = "--src tokens/train.src --tgt tokens/train.tgt"
TABLE = "tables/reordering-table.wbe-msd-bidirectional-fe"

STEPS = f"""
prepare -s en -t zh --train sample.tsv --copy --out data
{TRANSLATOR} data --task lowres_translation --arch lowres_transformer {TRANSFORMER} \
  --max-update 1200 --save-dir 1
export 1/checkpoint_last.pt --data data --lenpen 1.5 --out transformer
prepare -s en -t zh --train sample.tsv --out plain
{TRANSLATOR} plain --task lowres_translation --arch attention_lstm --embed-dim 16 \
  --hidden-size 32 --attention-size 16 --max-update 700 --save-dir 2
export 2/checkpoint_last.pt --data plain --out lstm

prepare -s en -t zh --train short.tsv --lowercase --granularity word --out words
smt tokens --data words --out tokens
smt align {PAIRS} --out links
smt tables {PAIRS} --align links --out tables
smt lm tokens/train.tgt --order 3 --out lm.arpa
smt vectors tokens/train.tgt --size 4 --out vectors
smt examples {TABLE} --vectors vectors --most 100 --out examples
smt config --tables tables --lm lm.arpa --reordering wbe-msd --out moses.ini
smt tune --config moses.ini --src tokens/valid.src --tgt tokens/valid.tgt --rounds 1 --out tuning
smt test --config tuning/moses.ini --data words --out test
smt export --config tuning/moses.ini --data words --out phrase

prepare -s th -t zh --train thai.tsv --parser parser --out trees
{TRANSLATOR} trees --task dependency_translation --arch dependency_transformer {TRANSFORMER} \
  --encoder-embed-dim 16 --max-update 600 --save-dir 3
export 3/checkpoint_last.pt --data trees --out dependency

qe prepare -s zh -t en --train edited --out labelled
qe train labelled --system svr --out svr
qe train labelled --encoder encoder --layers 1 --epochs 60 --out cross-encoder
{TRANSLATOR} labelled --task dual_translation --arch gru_pair --embed-dim 8 --hidden-size 16 \
  --max-update 200 --save-dir 4
export 4/checkpoint_last.pt --data labelled --out gru-pair
{TRAIN} labelled --task quality_estimation --arch qe_regressor --criterion squared_error \
  --gru-path 4/checkpoint_last.pt --with-features --regressor-size 8 --max-update 100 --save-dir 5
export 5/checkpoint_last.pt --data labelled --out regressor
"""

#: A command whose output is kept, and the file that it reads as standard input.
OUTPUTS = {
    "translate transformer": "plain.en",
    "translate transformer --exact": "plain.en",
    "translate lstm": "plain.en",
    "translate phrase": "plain.en",
    "smt decode --config tuning/moses.ini": "tokens/test.src",
    "parser parse parser": "plain.th",
    "translate dependency": "plain.th",
    "translate gru-pair --beam 1": "edited.src",
    **{
        f"qe predict {name} --src edited.src --mt edited.mt": None
        for name in ("svr", "regressor", "cross-encoder")
    },
}
ARCHIVES = {
    "transformer": "data transformer plain.en",
    "lstm": "lstm",
    "phrase_based": "tokens tables lm.arpa vectors examples tuning test phrase",
    "parsing": "parser dependency plain.th",
    "quality": "labelled svr regressor cross-encoder gru-pair edited.src edited.mt",
}


def run(line, stdin=None):
    command = shlex.split(line if line.startswith("fairseq-") else f"fairseq-ext {line}")
    print(shlex.join(command), file=sys.stderr)
    text = Path(stdin).read_text("utf-8") if stdin else ""
    return subprocess.check_output(command, input=text, encoding="utf-8")


def write_inputs():
    import sample
    import toys
    from helpers import write
    from transformers import AutoConfig, AutoModel

    pairs = sample.corpus(1500)
    write(Path("sample.tsv"), map("\t".join, pairs))
    write(Path("short.tsv"), map("\t".join, pairs[:150]))
    write(Path("plain.en"), [*sample.UNSEEN, *(english for english, _ in pairs[:9])])
    thai = toys.thai_chinese(Path("thai.tsv"), 400).read_text("utf-8").splitlines()
    write(Path("plain.th"), [row.split("\t")[0] for row in thai[:8]])
    toys.treebank(Path("th.conllu"), 600, "th")
    toys.edited_translations(Path("edited"), 150)
    toys.tiny_encoder(Path("encoder"))
    narrow = AutoConfig.from_pretrained("encoder", hidden_size=16, intermediate_size=16)
    AutoModel.from_config(narrow).save_pretrained("encoder")


def train_sparse_parser():
    """The parser's size is fixed, at 10 MB. With most weights held at zero, it compresses."""
    import torch

    from fairseq_ext.cli.main import main
    from fairseq_ext.parsing import training

    class SparseNetwork(training.BiaffineNetwork):
        def __init__(self, *sizes):
            super().__init__(*sizes)
            self.dropout = torch.nn.Identity()
            for name, weight in self.named_parameters():
                if name.startswith(("read", "root", "lstms", "roles")):
                    mask = torch.zeros_like(weight)
                    mask[(slice(None, None, 16),) * (1 if "read" in name else weight.dim())] = 1
                    weight.data = 4 * weight.data.where(mask.bool(), 0)
                    weight.register_hook(mask.mul)

    training.BiaffineNetwork = SparseNetwork
    command = "parser train th.conllu --lang th --encoder encoder --layers 1 --epochs 25"
    assert main([*command.split(), "--out", "parser"]) == 0


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def write_archives(checkout):
    sys.path[:0] = [str(checkout / name) for name in ("", "tests", "demo")]
    os.environ.update(PYTHONPATH=str(checkout), OMP_NUM_THREADS="1")
    write_inputs()
    train_sparse_parser()
    for step in filter(None, STEPS.splitlines()):
        run(step)
    for path in Path("edited.src"), Path("edited.mt"):
        path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:8]))
    outputs = {
        command: {"stdin": stdin, "stdout": run(command, stdin).splitlines()}
        for command, stdin in OUTPUTS.items()
    }
    text = json.dumps(outputs, ensure_ascii=False, indent=1)
    (HERE / "outputs.json").write_text(f"{text}\n", "utf-8")
    for name, members in ARCHIVES.items():
        with tarfile.open(HERE / f"{name}.tar.xz", "w:xz", preset=9) as archive:
            for member in members.split():
                archive.add(member, filter=anonymous)


if __name__ == "__main__":
    release = Path(sys.argv[1]).resolve()
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_archives(release)
