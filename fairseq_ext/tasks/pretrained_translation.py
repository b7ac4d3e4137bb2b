"""`pretrained_translation`: fine-tunes the Hugging Face translator that a data folder holds."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from fairseq.tasks import register_task
from torch import nn

from fairseq_ext.errors import InputError
from fairseq_ext.modules.precision import default_device, has_native_bf16
from fairseq_ext.pretrained.origin import Origin, is_pretrained
from fairseq_ext.tasks.fine_tuning import RehearsingConfig, RehearsingTask


@dataclass
class PretrainedTranslationConfig(RehearsingConfig):
    """The data folder is one from `fairseq-ext prepare --from` an imported model."""


@register_task("pretrained_translation", dataclass=PretrainedTranslationConfig)
class PretrainedTranslationTask(RehearsingTask):
    origin: Origin
    #: In which the model being built keeps its frozen weights.
    frozen_dtype = torch.float32

    @classmethod
    def setup_task(cls, cfg: Any, **kwargs: Any) -> Self:
        from fairseq_ext.pretrained.pieces import load_codec

        task = super().setup_task(cfg, **kwargs)
        folder = task.codec.folder
        if not is_pretrained(folder):
            raise InputError(f"{folder} was not prepared with --from an imported model")
        task.codec, task.origin = load_codec(folder), Origin.load(folder)
        return task

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Set the task up for a data or model folder, outside fairseq's commands."""
        cfg = PretrainedTranslationConfig(
            data=str(folder), dataset_impl=None, required_seq_len_multiple=1
        )
        return cls.setup_task(cfg)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        if getattr(cfg, "arch", None) != "pretrained_transformer":
            raise InputError("pretrained_translation needs --arch pretrained_transformer")
        precision = str(self.cfg.precision)
        in_bf16 = has_native_bf16(default_device()) if precision == "auto" else precision == "bf16"
        self.frozen_dtype = torch.bfloat16 if in_bf16 and not from_checkpoint else torch.float32
        return super().build_model(cfg, from_checkpoint)

    def plain_model(self) -> nn.Module:
        """Build the folder's network as it is, to translate with."""
        settings = Namespace(arch="pretrained_transformer", adapter_rank=0)
        return self.build_model(settings, from_checkpoint=True).eval()
