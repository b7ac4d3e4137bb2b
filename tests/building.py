"""Models and batches as fairseq-train would make them, in this process."""

import torch
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from helpers import FAST


def build(data, flags):
    arguments = [str(data), *FAST, "--dropout=0", "--label-smoothing=0.1", "--arch", *flags.split()]
    args = options.parse_args_and_arch(options.get_training_parser(), arguments)
    cfg = convert_namespace_to_omegaconf(args)
    task = tasks.setup_task(cfg.task)
    torch.manual_seed(0)
    model = task.build_model(cfg.model)
    criterion = task.build_criterion(cfg.criterion)
    task.load_dataset("valid")
    return task, model, criterion, cfg


def batch(task, numbers=range(12)):
    dataset = task.dataset("valid")
    return dataset.collater([dataset[number] for number in numbers])
