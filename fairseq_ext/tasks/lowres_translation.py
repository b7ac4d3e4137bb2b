"""`lowres_translation`: fairseq's translation task on a folder from `fairseq-ext prepare`.

It reads and writes raw text, picks checkpoints by BLEU on that text, and chooses the
precision and the number of threads from the hardware.
"""

import hashlib
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import torch
from fairseq import metrics, utils
from fairseq.data import ConcatDataset, Dictionary
from fairseq.dataclass import ChoiceEnum
from fairseq.optim.amp_optimizer import AMPOptimizer
from fairseq.search import BeamSearch
from fairseq.tasks import FairseqTask, register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from fairseq_ext.data.references import WithReferences
from fairseq_ext.errors import InputError
from fairseq_ext.evaluation.metrics import Metrics
from fairseq_ext.hardware import keep_freed_memory
from fairseq_ext.models.stock import accelerate
from fairseq_ext.modules.precision import has_native_bf16
from fairseq_ext.optim.muon import mark_inner_matrices
from fairseq_ext.storage import check_folder
from fairseq_ext.tasks.generator import SharedSourceGenerator
from fairseq_ext.tasks.growing import accept_parent_weights
from fairseq_ext.tasks.raw_text import RawText
from fairseq_ext.tasks.search import OwnLengthBeamSearch
from fairseq_ext.tasks.threads import ThreadCount
from fairseq_ext.text.codec import PAD, SideCodec, TextCodec
from fairseq_ext.text.languages import get_language

Sample = dict[str, Any]
StepResult = tuple[Tensor, int, dict[str, Any]]

_PRECISIONS = ChoiceEnum(["auto", "bf16", "fp32"])
_FAIRSEQ_LENGTH_LIMIT = (0, 200)  # the defaults of --max-len-a and --max-len-b
_THREADS = ThreadCount()


@dataclass
class LowResourceTranslationConfig(TranslationConfig):
    precision: _PRECISIONS = field(  # type: ignore[valid-type]
        default="auto",
        metadata={"help": "of matrix products in training; auto is bf16 where it is native"},
    )
    # fairseq's default of -1 crashes as soon as there are synthetic pairs.
    upsample_primary: int = field(default=1, metadata={"help": "repeats of the real pairs"})
    valid_beam: int = field(default=1, metadata={"help": "beam size for validation BLEU and chrF"})


def fingerprint(source: Dictionary, target: Dictionary) -> str:
    """Hash both vocabularies, to tell which data a checkpoint belongs to."""
    return hashlib.sha256("\n".join(source.symbols + target.symbols).encode()).hexdigest()


def _is_language_of(given: str | None, side: SideCodec) -> bool:
    """Whether the language code `given` is that of `side`."""
    return given is not None and side.language.matches(get_language(given))


@register_task("lowres_translation", dataclass=LowResourceTranslationConfig)
class LowResourceTranslationTask(TranslationTask):
    cfg: LowResourceTranslationConfig
    codec: TextCodec
    #: Whether `-s` and `-t` may ask for the opposite of the prepared direction.
    reversible = False
    #: For any further model that new text needs. None: a GPU if there is one.
    device: str | None = None

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        parser.set_defaults(best_checkpoint_metric="bleu")
        # Loading batches in another process or thread costs more than it saves.
        parser.set_defaults(num_workers=0, data_buffer_size=0)

    @classmethod
    def setup_task(cls, cfg: LowResourceTranslationConfig, **kwargs: Any) -> Self:
        cfg.eval_bleu = False  # Ours is always on; fairseq's can't score text without spaces.
        if cfg.num_batch_buckets:
            raise InputError("--num-batch-buckets is for TPUs, and fails on numpy 2")
        if cfg.valid_beam < 1:
            raise InputError("--valid-beam must be at least 1")
        folder = Path(utils.split_paths(cfg.data)[0])
        check_folder(folder)
        codec = TextCodec.load(folder)
        if cls.reversible and (
            _is_language_of(cfg.source_lang, codec.target)
            or _is_language_of(cfg.target_lang, codec.source)
        ):
            codec = codec.turned()
        languages = codec.source.suffix, codec.target.suffix
        for given, side in [(cfg.source_lang, codec.source), (cfg.target_lang, codec.target)]:
            if given is not None and not _is_language_of(given, side):
                raise InputError(f"{folder} was prepared for {' to '.join(languages)}")
        cfg.source_lang, cfg.target_lang = languages
        task = super().setup_task(cfg, **kwargs)
        task.codec = codec
        return task

    # Text

    def build_tokenizer(self, args: Any) -> RawText:
        return RawText(self.codec, self.src_dict)

    @property
    def model_files(self) -> list[Path]:
        """The files of the data folder that a model needs to translate new text."""
        return self.codec.files

    def source_sample(self, sentences: Sequence[Sequence[str]]) -> Sample:
        """Make a batch to translate from the pieces of each sentence."""
        rows = [torch.tensor(self.codec.source.numbers(pieces)) for pieces in sentences]
        tokens = pad_sequence(rows, True, PAD, padding_side="left")
        return {"net_input": {"src_tokens": tokens, "src_lengths": (tokens != PAD).sum(1)}}

    def best_pieces(self, hypotheses: list[dict[str, Tensor]]) -> list[str]:
        return [self.tgt_dict[token] for token in hypotheses[0]["tokens"][:-1].tolist()]

    def state_dict(self) -> dict[str, str]:
        """Return what checkpoints keep to recognise the data that they belong to."""
        return {"vocabulary": fingerprint(self.src_dict, self.tgt_dict)}

    def load_state_dict(self, state: dict[str, str]) -> None:
        if state and self.state_dict()["vocabulary"] not in state.values():
            raise InputError(f"the checkpoint was trained on other data than {self.cfg.data}")

    # Training

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> nn.Module:
        model = accelerate(super().build_model(cfg, from_checkpoint))
        mark_inner_matrices(model)
        accept_parent_weights(model, self.codec.folder)
        return model

    def train_step(
        self,
        sample: Sample,
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> StepResult:
        if isinstance(optimizer, AMPOptimizer):
            return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)
        keep_freed_memory()
        _THREADS.adjust()
        with self._mixed_precision(model):
            loss, sample_size, log = criterion(model, sample)
        optimizer.backward(loss * 0 if ignore_grad else loss)
        return loss, sample_size, log

    def _mixed_precision(self, model: nn.Module) -> torch.autocast:
        weight = next(model.parameters())
        precision = str(self.cfg.precision)
        wanted = has_native_bf16(weight.device) if precision == "auto" else precision == "bf16"
        enabled = wanted and weight.dtype == torch.float32
        return torch.autocast(weight.device.type, torch.bfloat16, enabled)

    # Validation

    def load_dataset(
        self, split: str, epoch: int = 1, combine: bool = False, **kwargs: Any
    ) -> None:
        super().load_dataset(split, epoch, combine, **kwargs)
        if not isinstance(self.datasets[split].src, ConcatDataset):  # Synthetic pairs have no text.
            text = self.codec.folder / f"{split}.{self.cfg.target_lang}"
            self.datasets[split] = WithReferences(self.datasets[split], text)

    def valid_step(self, sample: Sample, model: Any, criterion: Any) -> StepResult:
        with self._mixed_precision(model):
            loss, sample_size, log = FairseqTask.valid_step(self, sample, model, criterion)
            generator = self.build_generator([model], Namespace(beam=self.cfg.valid_beam))
            found = self.inference_step(generator, [model], sample)
        best = [self.codec.target.decode(" ".join(self.best_pieces(own))) for own in found]
        return loss, sample_size, log | self._metrics.statistics(best, sample["references"])

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        names = {name for log in logging_outputs for name in log if name.startswith("_")}
        for name in names:
            metrics.log_scalar_sum(name, sum(float(log.get(name, 0)) for log in logging_outputs))
        for metric in ("bleu", "chrf") if names else ():
            metrics.log_derived(metric, partial(self._score, metric))

    def _score(self, metric: str, meters: dict[str, Any]) -> float:
        totals = {name: meter.sum for name, meter in meters.items() if name.startswith("_")}
        return round(self._metrics.from_statistics(metric, totals), 2)

    @cached_property
    def _metrics(self) -> Metrics:
        return Metrics(self.codec.target.language)

    # Search

    def build_generator(self, models: list[nn.Module], args: Any, **kwargs: Any) -> Any:
        if not getattr(args, "print_alignment", False):
            kwargs.setdefault("seq_gen_cls", SharedSourceGenerator)
        generator = super().build_generator(models, args, **kwargs)
        if type(getattr(generator, "search", None)) is BeamSearch:
            if (generator.max_len_a, generator.max_len_b) == _FAIRSEQ_LENGTH_LIMIT:
                generator.max_len_a, generator.max_len_b = self.codec.lengths.limit
            limit = generator.max_len_a, generator.max_len_b
            generator.search = OwnLengthBeamSearch(self.tgt_dict, *limit, generator.min_len)
            generator.should_set_src_lengths = True
        return generator

    def inference_step(self, *args: Any, **kwargs: Any) -> list[list[dict[str, Tensor]]]:
        _THREADS.adjust()
        return super().inference_step(*args, **kwargs)
