"""`dependency_translation`: translation with a tree for each source sentence.

Prepared sentences have theirs in the data folder. New text is parsed as it comes.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from fairseq.tasks import register_task
from torch import nn

from fairseq_ext.criterions.supervised_head import SupervisedHead
from fairseq_ext.data.trees import WithTrees, lay_out
from fairseq_ext.errors import InputError
from fairseq_ext.models.dependency_transformer import DependencyTransformer
from fairseq_ext.parsing import sources
from fairseq_ext.tasks.lowres_translation import (
    LowResourceTranslationConfig,
    LowResourceTranslationTask,
    Sample,
)
from fairseq_ext.text.trees import TreeSource, links_file, parse_pieces


@register_task("dependency_translation", dataclass=LowResourceTranslationConfig)
class DependencyTranslationTask(LowResourceTranslationTask):
    """Adds trees to its parent's batches, if the model or the criterion reads them."""

    supplies_trees = True
    _uses_trees = False

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> nn.Module:
        model = super().build_model(cfg, from_checkpoint)
        self._uses_trees |= isinstance(model, DependencyTransformer)
        return model

    def build_criterion(self, cfg: Any) -> nn.Module:
        criterion = super().build_criterion(cfg)
        self._uses_trees |= isinstance(criterion, SupervisedHead)
        return criterion

    def load_dataset(
        self, split: str, epoch: int = 1, combine: bool = False, **kwargs: Any
    ) -> None:
        super().load_dataset(split, epoch, combine, **kwargs)
        if self._uses_trees:
            if self.cfg.truncate_source:
                raise InputError("--truncate-source would cut trees; use prepare's --max-length")
            trees = links_file(self.codec.folder, split)
            if not trees.is_file():
                raise InputError(
                    f"{self.codec.folder} has no trees; "
                    "prepare it with --parser, --stanza or --conllu"
                )
            self.datasets[split] = WithTrees(self.datasets[split], trees)

    # New text

    @property
    def model_files(self) -> list[Path]:
        return super().model_files + (sources.files(self.codec.folder) if self._uses_trees else [])

    def source_sample(self, sentences: Sequence[Sequence[str]]) -> Sample:
        sample = super().source_sample(sentences)
        if self._uses_trees:
            links = parse_pieces(self._parser, sentences, self.codec.source.rules)
            inputs = sample["net_input"]
            inputs["src_trees"] = lay_out(links, inputs["src_tokens"] != self.src_dict.pad())
        return sample

    @cached_property
    def _parser(self) -> TreeSource:
        return sources.load(self.codec.folder, self.device)
