"""Times `recipe train --updates 10` on the demo sample, in turns with another checkout.

With so few updates, nearly all of the time is what a recipe spends around the training.
"""

import os
import resource
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from fairseq_ext.evaluation.comparison import markdown_table

ROOT = Path(__file__).parents[1]


def time_recipe(checkout: Path, corpus: Path) -> tuple[float, float]:
    """Return the seconds on the clock and of CPU time, for a run in a new folder."""
    with TemporaryDirectory() as out:
        command = ["fairseq-ext", "recipe", "train", "-s", "en", "-t", "zh", "--updates", "10"]
        start, cpu = time.perf_counter(), cpu_seconds()
        subprocess.run(
            [*command, "--train", corpus, "--out", out],
            env=os.environ | {"PYTHONPATH": str(checkout.absolute()), "OMP_NUM_THREADS": "1"},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return time.perf_counter() - start, cpu_seconds() - cpu


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout of another version")
    parser.add_argument("--turns", type=int, default=3)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        corpus = Path(scratch, "sample.tsv")
        corpus.write_bytes(subprocess.check_output([sys.executable, ROOT / "demo/sample.py"]))
        turns = [[time_recipe(c, corpus) for c in (args.other, ROOT)] for _ in range(args.turns)]
    rows = []
    for index, name in enumerate(["clock", "CPU"]):
        other, ours = (median(turn[side][index] for turn in turns) for side in (0, 1))
        rows.append([name, f"{other:.1f}", f"{ours:.1f}", f"{ours / other:.2f}"])
    print(markdown_table(["median seconds", "other", "this", "ratio"], rows))


if __name__ == "__main__":
    main()
