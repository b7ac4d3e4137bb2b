"""Settings that fairseq would accept and then crash on, or silently do nothing with."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from fairseq import options
from fairseq.dataclass.configs import FairseqConfig
from fairseq.distributed import utils as distributed_utils

from fairseq_ext.errors import InputError

_HIGHER_IS_BETTER = {"bleu", "chrf", "pearson"}


def check_configuration_first() -> None:
    """`call_main` is the first place, after `--user-dir`, that sees all the settings."""
    original = distributed_utils.call_main

    def call_main(cfg: FairseqConfig, main: Callable[..., None], **kwargs: Any) -> None:
        try:
            _settle(cfg)
            original(cfg, main, **kwargs)
        except InputError as error:
            raise SystemExit(f"error: {error}") from None

    distributed_utils.call_main = call_main


def read_raw_text_by_default() -> None:
    """Under its default task, fairseq-interactive reads every raw word as `<unk>`, silently."""
    original = options.parse_args_and_arch

    def parse_args_and_arch(parser: ArgumentParser, *args: Any, **kwargs: Any) -> Any:
        is_interactive = parser.get_default("buffer_size") is not None
        if is_interactive and any(Path(word, "text.json").is_file() for word in sys.argv[1:]):
            parser.set_defaults(task="dependency_translation")  # With no trees, its parent.
        return original(parser, *args, **kwargs)

    options.parse_args_and_arch = parse_args_and_arch


def _settle(cfg: FairseqConfig) -> None:
    if cfg.common.bf16:
        raise InputError(
            "fairseq's --bf16 is for TPUs. Leave it out: the lowres_translation task uses "
            "bf16 wherever the hardware has it"
        )
    # Without its second flag, fairseq would keep the checkpoint with the lowest BLEU.
    if cfg.checkpoint.best_checkpoint_metric in _HIGHER_IS_BETTER:
        cfg.checkpoint.maximize_best_checkpoint_metric = True
    # Or it would reach its last epoch without ever saving.
    if epochs := cfg.optimization.max_epoch:
        cfg.checkpoint.save_interval = min(cfg.checkpoint.save_interval, epochs)
        cfg.dataset.validate_interval = min(cfg.dataset.validate_interval, epochs)

    distributed = cfg.distributed_training
    under_torchrun = "LOCAL_RANK" in os.environ
    if torch.cuda.is_available() and not cfg.common.cpu:
        if under_torchrun:
            distributed.device_id = int(os.environ["LOCAL_RANK"])
    elif under_torchrun:  # The default back ends need a GPU.
        distributed.distributed_backend = "gloo"
        distributed.ddp_backend = "legacy_ddp"
    elif distributed.distributed_world_size > 1 and not torch.cuda.is_available():
        raise InputError("fairseq starts one process per GPU; on CPUs, start it with torchrun")
