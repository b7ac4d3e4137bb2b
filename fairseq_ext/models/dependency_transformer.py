"""`dependency_transformer`: encoder attention weighted by the source's dependency tree.

It has exactly the parameters of `lowres_transformer`.
"""

from argparse import ArgumentParser, Namespace
from typing import Any, Self

import torch
from fairseq.data import Dictionary
from fairseq.models import register_model, register_model_architecture
from fairseq.models.transformer import TransformerConfig
from fairseq.tasks import FairseqTask
from torch import Tensor, nn

from fairseq_ext.errors import InputError
from fairseq_ext.models import lowres_transformer
from fairseq_ext.modules.dependency import DEFAULT_LAMBDAS, batch_weights, check_settings
from fairseq_ext.modules.packing import Packing

_OPTIONS: dict[str, tuple[Any, str]] = {
    "dependency_layers": ("1", "encoder layers that use the tree, from 1, such as 1,2"),
    "dependency_heads": (0, "how many of their heads use it; 0 is all"),
    "dependency_lambdas": (
        ",".join(map(str, DEFAULT_LAMBDAS)),
        "weights of all words, those within two edges of the head, and those within one",
    ),
    "dependency_variance": (1.0, "of the bell curve around the head word"),
    "parent_ignoring": (0.0, "chance in training that a token ignores the tree"),
}


def _numbers(args: Namespace, name: str, kind: type) -> list[Any]:
    text = str(getattr(args, name))
    try:
        return [kind(part) for part in text.strip("()[]").replace(",", " ").split()]
    except ValueError:
        flag = "--" + name.replace("_", "-")
        raise InputError(f"{flag} takes numbers with commas between, not {text!r}") from None


class Encoder(lowres_transformer.Encoder):
    def __init__(self, args: Namespace, dictionary: Dictionary, embedding: nn.Embedding) -> None:
        super().__init__(TransformerConfig.from_namespace(args), dictionary, embedding)
        self._layers = _numbers(args, "dependency_layers", int)
        self._lambdas = _numbers(args, "dependency_lambdas", float)
        self._variance, self._ignoring = args.dependency_variance, args.parent_ignoring
        self._all_heads = args.encoder_attention_heads
        self._heads = args.dependency_heads or self._all_heads
        check_settings(self._variance, self._lambdas)
        if not self._layers or not all(1 <= layer <= len(self.layers) for layer in self._layers):
            raise InputError(f"--dependency-layers must be from 1 to {len(self.layers)}")
        if not 1 <= self._heads <= self._all_heads:
            raise InputError(f"--dependency-heads must be from 1 to {self._all_heads}")
        if not 0 <= self._ignoring < 1:
            raise InputError("--parent-ignoring must be at least 0 and below 1")

    def tree_weights(self, links: Tensor) -> Tensor:
        """Compute the matrix D of `modules.dependency`, as `batch × length × length`."""
        return batch_weights(links, self._variance, self._lambdas)

    def score_weights(self, packing: Packing, **inputs: Any) -> dict[int, Tensor]:
        links = nn.functional.pad(inputs["src_trees"], (0, 0, 0, packing.width - packing.length))
        weights = self.tree_weights(links)
        if self.training and self._ignoring:
            weights = weights.masked_fill(torch.rand_like(weights[..., :1]) < self._ignoring, 1)
        weights = weights[:, None]
        if self._heads < self._all_heads:
            plain = torch.arange(self._all_heads, device=weights.device) >= self._heads
            weights = torch.where(plain[:, None, None], 1, weights)
        return {layer - 1: weights for layer in self._layers}


@register_model("dependency_transformer")
class DependencyTransformer(lowres_transformer.LowResourceTransformer):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        for name, (default, meaning) in _OPTIONS.items():
            flag = "--" + name.replace("_", "-")
            parser.add_argument(flag, type=type(default), help=f"{meaning} (default: {default})")

    @classmethod
    def build_model(cls, args: Namespace, task: FairseqTask) -> Self:
        if not getattr(task, "supplies_trees", False):
            raise InputError("dependency_transformer needs --task dependency_translation")
        return super().build_model(args, task)

    @classmethod
    def build_encoder(cls, args: Any, dictionary: Dictionary, embedding: nn.Embedding) -> Encoder:
        return Encoder(args, dictionary, embedding)

    def forward(
        self, src_tokens: Tensor, prev_output_tokens: Tensor, src_trees: Tensor, **unused: Any
    ) -> tuple[Tensor, dict[str, Any]]:
        encoded = self.encoder(src_tokens, src_trees=src_trees)
        return self.decoder(prev_output_tokens, encoder_out=encoded)


@register_model_architecture("dependency_transformer", "dependency_transformer")
def small_architecture(args: Namespace) -> None:
    for name, (default, _) in _OPTIONS.items():
        setattr(args, name, getattr(args, name, default))
    lowres_transformer.small_architecture(args)
