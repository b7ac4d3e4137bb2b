"""`dependency_translation`: translation with a tree for each source sentence.

Prepared sentences have theirs in the data folder. New text is parsed as it comes.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from fairseq.tasks import register_task
from torch import Tensor, nn

from fairseq_ext.data.trees import WithTrees, lay_out
from fairseq_ext.errors import InputError
from fairseq_ext.models.dependency_transformer import DependencyTransformer
from fairseq_ext.parsing import sources
from fairseq_ext.tasks.lowres_translation import (
    LowResourceTranslationConfig,
    LowResourceTranslationTask,
    Sample,
)
from fairseq_ext.text.trees import Links, TreeSource, links_file, parse_pieces


@register_task("dependency_translation", dataclass=LowResourceTranslationConfig)
class DependencyTranslationTask(LowResourceTranslationTask):
    """For any other architecture than `dependency_transformer`, the same as its parent."""

    supplies_trees = True
    _uses_trees = False

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> nn.Module:
        model = super().build_model(cfg, from_checkpoint)
        self._uses_trees |= isinstance(model, DependencyTransformer)
        return model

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
        return self._add_trees(sample, self._parse(sentences)) if self._uses_trees else sample

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        """fairseq-interactive passes on nothing but tokens, so their trees wait here."""
        rows, lengths = super().get_interactive_tokens_and_lengths(lines, encode_fn)
        if self._uses_trees:
            links = self._parse([encode_fn(line).split() for line in lines])
            self._waiting = dict(zip((tuple(row.tolist()) for row in rows), links, strict=True))
        return rows, lengths

    def inference_step(
        self, generator: Any, models: Any, sample: Sample, *args: Any, **kwargs: Any
    ) -> Any:
        if self._uses_trees and "src_trees" not in sample["net_input"]:
            rows = (row[row != self.src_dict.pad()] for row in sample["net_input"]["src_tokens"])
            self._add_trees(sample, [self._waiting[tuple(row.tolist())] for row in rows])
        return super().inference_step(generator, models, sample, *args, **kwargs)

    def _add_trees(self, sample: Sample, links: list[Links]) -> Sample:
        real = sample["net_input"]["src_tokens"] != self.src_dict.pad()
        sample["net_input"]["src_trees"] = lay_out(links, real)
        return sample

    def _parse(self, sentences: Sequence[Sequence[str]]) -> list[Links]:
        return parse_pieces(self._parser, sentences, self.codec.source.rules)

    @cached_property
    def _parser(self) -> TreeSource:
        return sources.load(self.codec.folder, self.device)
