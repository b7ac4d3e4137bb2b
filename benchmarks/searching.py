"""Our beam search against fairseq's own, on one checkpoint and its test set, on one thread.

Both get the same batches, beam 4 and the same limit on length, and work in fp32.
"""

import time
from argparse import ArgumentParser, Namespace
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

from fairseq_ext.evaluation.comparison import markdown_table

_SINGLE_SENTENCES = 50


class Searched(NamedTuple):
    speed: float  # sentences a CPU second
    latency: float  # seconds for one sentence alone
    hypotheses: list[list[list[int]]]


def search(checkpoint: Path, data: Path, size: int, stock: bool) -> Searched:
    import torch

    from fairseq_ext.tasks.loading import load_checkpoint

    torch.set_num_threads(1)
    task, model = load_checkpoint(checkpoint, data)
    task.load_dataset("test")
    test = task.dataset("test")
    items = [test[number] for number in test.ordered_indices().tolist()]
    batches = [test.collater(items[start : start + size]) for start in range(0, len(items), size)]
    singles = [test.collater([item]) for item in items[:: -(-len(items) // _SINGLE_SENTENCES)]]
    options = {"seq_gen_cls": None} if stock else {}
    generator = task.build_generator([model], Namespace(beam=4), **options)

    start = time.process_time()
    found = [own for batch in batches for own in generator.generate([model], batch)]
    middle = time.process_time()
    for single in singles:
        generator.generate([model], single)
    return Searched(
        len(items) / (middle - start),
        (time.process_time() - middle) / len(singles),
        [[hypothesis["tokens"].tolist() for hypothesis in own] for own in found],
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    # A process for each run, because ours changes how its process keeps memory.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        runs = [
            pool.submit(search, args.checkpoint, args.data, args.batch_size, stock).result()
            for stock in [True, False] * args.rounds
        ]
    stock, ours = runs[::2], runs[1::2]
    speeds = [median(run.speed for run in side) for side in (stock, ours)]
    same = sum(map(list.__eq__, stock[0].hypotheses, ours[0].hypotheses, strict=True))
    cells = {
        "stock, sentences/s": f"{speeds[0]:,.0f}",
        "ours": f"{speeds[1]:,.0f}",
        "ratio": f"{speeds[1] / speeds[0]:.2f}",
        "one sentence, stock ms": f"{1000 * median(run.latency for run in stock):.0f}",
        "our ms": f"{1000 * median(run.latency for run in ours):.0f}",
        "same four hypotheses": f"{same:,} of {len(ours[0].hypotheses):,}",
    }
    print(markdown_table(list(cells), [list(cells.values())]))


if __name__ == "__main__":
    main()
