"""The CPU time that `recipe train` needs to reach the best BLEU of stock fairseq, on one core.

usage: time_to_stock.py OUT [--minutes N...] -s L -t L --train P... --valid P... --test P...

Stock fairseq trains until its validation BLEU has not risen for five epochs. Its time is that of
its updates up to the best epoch, and no more. Ours is that of the whole recipe, whose `--minutes`
rise until its test BLEU is as high. An interrupted run goes on where it stopped.
"""

import os
import shutil
from argparse import ArgumentParser
from pathlib import Path

from measure import measure

from fairseq_ext import Translator
from fairseq_ext.evaluation.comparison import compare, markdown_table
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.storage import read_json, write_json
from fairseq_ext.text.codec import TextCodec
from fairseq_ext.training.fairseq_output import read_history

_MINUTES = (1, 2, 4, 8, 12, 16, 24, 32)
_UNTIL_CONVERGED = (
    *("--dropout=0.2", "--patience=5", "--max-tokens-valid=4096"),
    *("--eval-bleu", "--eval-bleu-remove-bpe", '--eval-bleu-args={"beam": 4, "lenpen": 1.5}'),
    *("--best-checkpoint-metric=bleu", "--maximize-best-checkpoint-metric"),
)


def train_stock(out: Path, corpus: list[str]) -> tuple[str, float]:
    """Leave the best checkpoint as `out/model`. Return a name for it, and its seconds."""
    data = out / "data"
    if not data.exists():
        measure(["fairseq-ext", "prepare", *corpus, "--out", data])
    if not (out / "model").exists():
        measure([Path(__file__).with_name("stock.sh"), data, out, *_UNTIL_CONVERGED])
        export = "export", out / "checkpoints/checkpoint_best.pt", "--data", data, "--lenpen", 1.5
        measure(["fairseq-ext", *export, "--out", out / "model"])
    log = read_lines(out / "train.log")
    best = max(read_history(log, "valid"), key=lambda entry: entry.figures["bleu"])
    epochs = [entry for entry in read_history(log, "train") if entry.updates <= best.updates]
    return f"stock, {len(epochs)} epochs", sum(entry.figures["train_wall"] for entry in epochs)


def train_ours(out: Path, corpus: list[str], minutes: int) -> float:
    """Return the CPU seconds of the whole recipe."""
    timing = out / "seconds.json"
    if not timing.exists():
        shutil.rmtree(out, ignore_errors=True)
        run = measure(
            ["fairseq-ext", "recipe", "train", *corpus, f"--minutes={minutes}", "--out", out]
        )
        write_json(timing, run.cpu_seconds)
    return read_json(timing)


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    parser = ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=int, nargs="+", default=_MINUTES)
    args, corpus = parser.parse_known_args()
    out = args.out
    name, stock_seconds = train_stock(out / "stock", corpus)
    codec = TextCodec.load(out / "stock/data")
    sources, references = (
        read_lines(codec.text_file("test", side)) for side in (codec.source, codec.target)
    )

    def translations(run: Path) -> list[str]:
        found = Translator.load(run / "model", "cpu").translate(sources)
        return list(map(codec.target.rules.normalize, found))

    systems, seconds = [(name, translations(out / "stock"))], [stock_seconds]
    for minutes in args.minutes:
        run = out / f"ours-{minutes}"
        seconds.append(train_ours(run, corpus, minutes))
        systems.append((f"--minutes {minutes}", translations(run)))
        scored = compare(codec.target.language, references, systems, ["bleu"]).systems
        if scored[-1].scores["BLEU"].score >= scored[0].scores["BLEU"].score:
            break
    rows = [
        [system.name, f"{own / 60:.1f}", f"{stock_seconds / own:.1f}", str(system.scores["BLEU"])]
        for system, own in zip(scored, seconds, strict=True)
    ]
    print(markdown_table(["system", "CPU minutes", "ratio", "test BLEU"], rows))


if __name__ == "__main__":
    main()
