"""Corrects or refuses settings that fairseq would crash on or silently ignore."""

import errno
import os
import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairseq import options
from fairseq.dataclass.configs import FairseqConfig
from fairseq.distributed import utils as distributed_utils
from fairseq.logging import progress_bar

from fairseq_ext.devices import torch_has_gpu
from fairseq_ext.errors import InputError

_HIGHER_IS_BETTER = {"bleu", "chrf", "pearson"}
_NEED_FP32_WEIGHTS = {"fused_adam", "muon"}


def check_configuration_first() -> None:
    """Check the settings before a command runs, and report bad input in one line.

    `call_main` is the first place, after `--user-dir`, that sees all the settings.
    """
    original = distributed_utils.call_main

    def call_main(cfg: FairseqConfig, main: Callable[..., None], **kwargs: Any) -> None:
        try:
            _check_and_correct(cfg)
            original(cfg, main, **kwargs)
        except InputError as error:
            raise SystemExit(f"error: {error}") from None
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            raise SystemExit(f"error: {error.strerror}") from None

    distributed_utils.call_main = call_main


def shorten_errors_of_generate() -> None:
    """Report bad input in one line in fairseq-generate too, which never calls `call_main`."""
    original = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
        if isinstance(error, InputError):
            print(f"error: {error}", file=sys.stderr)
        else:
            original(kind, error, traceback)

    if Path(sys.argv[0]).name == "fairseq-generate":
        sys.excepthook = report


def refuse_hydra() -> None:
    """Stop fairseq-hydra-train with a message.

    It reads `--user-dir` after `call_main`, and a setting that is not given becomes None, which
    overrides an architecture's defaults and fails at the first save.
    """
    if Path(sys.argv[0]).name == "fairseq-hydra-train":
        raise SystemExit(
            "error: fairseq_ext doesn't work with fairseq-hydra-train; use fairseq-train"
        )


def accept_local_rank() -> None:
    """Accept `--local-rank` from `torch.distributed.launch`. fairseq has only `--local_rank`."""
    original = options.add_distributed_training_args

    def add_arguments(parser: ArgumentParser, *args: Any, **kwargs: Any) -> Any:
        group = original(parser, *args, **kwargs)
        group.add_argument(
            "--local-rank", dest="device_id", type=int, default=SUPPRESS, help=SUPPRESS
        )
        return group

    options.add_distributed_training_args = add_arguments


def _check_and_correct(cfg: FairseqConfig) -> None:
    if cfg.common.bf16:
        raise InputError(
            "fairseq's --bf16 is for TPUs. Leave it out: the lowres_translation task uses "
            "bf16 wherever the hardware has it"
        )
    optimizer = getattr(cfg.optimizer, "_name", None)
    if cfg.common.memory_efficient_fp16 and optimizer in _NEED_FP32_WEIGHTS:
        raise InputError(
            f"--memory-efficient-fp16 doesn't work with {optimizer}; use --fp16 or --optimizer adam"
        )
    if optimizer == "muon":  # It needs each matrix in its own shape.
        cfg.common.fp16_no_flatten_grads = True
    if cfg.common.tensorboard_logdir and progress_bar.SummaryWriter is None:
        raise InputError("--tensorboard-logdir needs a writer: pip install tensorboardX")
    # Without its second flag, fairseq would keep the checkpoint with the lowest BLEU.
    if cfg.checkpoint.best_checkpoint_metric in _HIGHER_IS_BETTER:
        cfg.checkpoint.maximize_best_checkpoint_metric = True
    # Or it would reach its last epoch without ever saving.
    if epochs := cfg.optimization.max_epoch:
        cfg.checkpoint.save_interval = min(cfg.checkpoint.save_interval, epochs)
        cfg.dataset.validate_interval = min(cfg.dataset.validate_interval, epochs)

    distributed = cfg.distributed_training
    under_torchrun = "LOCAL_RANK" in os.environ
    if distributed.distributed_init_method and not torch_has_gpu():
        raise InputError("on CPUs, leave out --distributed-init-method and start with torchrun")
    cfg.common.cpu = cfg.common.cpu or not torch_has_gpu()
    if not cfg.common.cpu:
        if under_torchrun:
            distributed.device_id = int(os.environ["LOCAL_RANK"])
    elif under_torchrun:  # The default back ends need a GPU.
        distributed.distributed_backend = "gloo"
        distributed.ddp_backend = "legacy_ddp"
    elif distributed.distributed_world_size > 1 and not torch_has_gpu():
        raise InputError("fairseq starts one process per GPU; on CPUs, start it with torchrun")
