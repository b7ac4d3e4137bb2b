"""Training speed and memory: the plugin against stock fairseq, through the real fairseq-train.

Both train the same size of model on the same batches, in turns. The first updates are left
out of the speed as warm-up. Run it on an idle machine.
"""

import os
import random
from argparse import ArgumentParser, Namespace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from measure import measure

from fairseq_ext.corpus.prepare import prepare
from fairseq_ext.corpus.settings import Settings
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.storage import write_lines
from fairseq_ext.text.codec import Rules
from fairseq_ext.training.fairseq_output import read_history

STOCK = "--criterion label_smoothed_cross_entropy --optimizer adam"
OURS = (
    "--user-dir fairseq_ext --task lowres_translation "
    "--criterion fused_cross_entropy --optimizer fused_adam"
)
SHARED = (
    "--label-smoothing 0.1 --dropout 0.1 --lr 0.0003 --no-save --disable-validation "
    "--log-format json --log-interval 1"
)


class Model(NamedTuple):
    stock: str
    ours: str
    shared: str
    updates: int


def transformer(layers: int, width: int, updates: int) -> Model:
    flags = "--max-tokens 2048 --share-decoder-input-output-embed"
    for side in ("--encoder", "--decoder"):
        flags += f" {side}-layers {layers} {side}-attention-heads {width // 64}"
        flags += f" {side}-embed-dim {width} {side}-ffn-embed-dim {4 * width}"
    return Model("--arch transformer", "--arch lowres_transformer", flags, updates)


FAIRSEQ_LSTM = (
    "--arch lstm --encoder-embed-dim 128 --encoder-hidden-size 256 --decoder-embed-dim 128 "
    "--decoder-hidden-size 256 --decoder-out-embed-dim 256"
)
MODELS = {
    "transformer": transformer(layers=3, width=256, updates=40),
    "base": transformer(layers=6, width=512, updates=12),
    "lstm": Model(FAIRSEQ_LSTM, "--arch attention_lstm", "--batch-size 64", 200),
    "fairseq-lstm": Model(FAIRSEQ_LSTM, FAIRSEQ_LSTM, "--batch-size 64", 200),
}


def prepare_random_text(folder: Path) -> Path:
    """A corpus with Multi30k's sentence lengths and vocabulary size. Speed ignores meaning."""
    rng = random.Random(1)
    words = [f"w{number}" for number in range(8000)]
    lengths = [rng.randint(7, 20) for _ in range(20_000)]
    for lang in ("xx", "yy"):
        lines = (" ".join(rng.choices(words, k=length + rng.randint(-2, 2))) for length in lengths)
        write_lines(folder / f"text.{lang}", lines)
    settings = Settings(Rules("xx", "word"), Rules("yy", "word"))
    prepare({"train": [folder / "text"]}, folder / "data", settings)
    return folder / "data"


def train(data: Path, flags: str, updates: int, threads: str) -> tuple[float, float]:
    """Target tokens per second, and peak megabytes."""
    env = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    with TemporaryDirectory() as scratch:
        run = measure(
            ["fairseq-train", data, *flags.split(), "--max-update", updates, "--save-dir", scratch],
            env if threads == "default" else env | {"OMP_NUM_THREADS": threads},
        )
    steps = [entry.figures for entry in read_history(run.output.splitlines(), "train_inner")]
    timed = steps[updates // 4 :]
    seconds = sum(step["wpb"] / step["wps"] for step in timed)
    return sum(step["wpb"] for step in timed) / seconds, run.peak_megabytes


def compare(args: Namespace, name: str, threads: str) -> list[str]:
    model = MODELS[name]
    stock_flags = f"{STOCK} {model.stock} {model.shared} {SHARED}"
    our_flags = f"{OURS} --precision {args.precision} {model.ours} {model.shared} {SHARED}"
    updates = args.updates or model.updates
    rounds = [
        [train(args.data, flags, updates, threads) for flags in (stock_flags, our_flags)]
        for _ in range(args.rounds)
    ]
    ratios = [ours[0] / stock[0] for stock, ours in rounds]
    speeds = (f"{median(runs[side][0] for runs in rounds):,.0f}" for side in (0, 1))
    peaks = (f"{max(runs[side][1] for runs in rounds):,.0f}" for side in (0, 1))
    spread = f" ({min(ratios):.2f}-{max(ratios):.2f})" if len(ratios) > 1 else ""
    return [name, threads, *speeds, f"{median(ratios):.2f}{spread}", *peaks]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="from prepare (default: random text)")
    parser.add_argument("--model", nargs="+", choices=MODELS, default=["transformer", "lstm"])
    parser.add_argument("--threads", nargs="+", default=["1"], help="numbers, or default")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--updates", type=int, help="(default: what suits the model)")
    args = parser.parse_args()
    header = ["model", "threads", "stock tokens/s", "our tokens/s", "ratio", "stock MB", "our MB"]
    with TemporaryDirectory() as scratch:
        args.data = args.data or prepare_random_text(Path(scratch))
        rows = [compare(args, name, threads) for name in args.model for threads in args.threads]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
