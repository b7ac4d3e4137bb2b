"""What trees cost in training: `dependency_transformer` against `lowres_transformer`.

The two take turns, batch by batch, in one process: a difference of a few percent is smaller
than the drift between two runs. Making the batches is timed too.
"""

import time
from argparse import ArgumentParser
from collections.abc import Iterator

import torch

import fairseq_ext
from fairseq_ext.evaluation.comparison import markdown_table

FLAGS = (
    "--task dependency_translation --criterion fused_cross_entropy --optimizer fused_adam "
    "--lr 0.0005 --max-tokens 2048 --share-decoder-input-output-embed --label-smoothing 0.1"
)
ARCHITECTURES = ["lowres_transformer", "dependency_transformer"]


def update_times(arguments: list[str]) -> Iterator[float]:
    from fairseq import options, tasks
    from fairseq.dataclass.utils import convert_namespace_to_omegaconf
    from fairseq.trainer import Trainer

    args = options.parse_args_and_arch(options.get_training_parser(), arguments)
    cfg = convert_namespace_to_omegaconf(args)
    task = tasks.setup_task(cfg.task)
    trainer = Trainer(cfg, task, task.build_model(cfg.model), task.build_criterion(cfg.criterion))
    epochs = trainer.get_train_iterator(epoch=1)
    while True:
        start = time.process_time()
        for sample in epochs.next_epoch_itr():
            trainer.train_step([sample])
            yield time.process_time() - start
            start = time.process_time()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", help="from prepare, with trees")
    parser.add_argument("--updates", type=int, default=80)
    args, flags = parser.parse_known_args()
    fairseq_ext.register()
    torch.set_num_threads(1)
    runs = [update_times([args.data, *FLAGS.split(), "--arch", a, *flags]) for a in ARCHITECTURES]
    seconds = [0.0, 0.0]
    for update in range(args.updates):
        # Whichever goes first compiles the kernels for a new shape, so they alternate.
        for side in (0, 1) if update % 2 else (1, 0):
            seconds[side] += next(runs[side]) * (update >= 10)
    row = [*(f"{total:.1f} s" for total in seconds), f"{seconds[1] / seconds[0] - 1:+.1%}"]
    print(markdown_table([*ARCHITECTURES, "difference"], [row]))


if __name__ == "__main__":
    main()
