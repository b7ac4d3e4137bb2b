"""What the Transformers that read the source's dependency tree have in common."""

from argparse import Namespace
from typing import Any, Self

from fairseq.tasks import FairseqTask
from torch import Tensor, nn

from fairseq_ext.errors import InputError
from fairseq_ext.models.lowres_transformer import LowResourceTransformer
from fairseq_ext.modules.packing import Packing


class TreeReader(LowResourceTransformer):
    """Passes each batch's trees to the encoder."""

    @classmethod
    def build_model(cls, args: Namespace, task: FairseqTask) -> Self:
        if not getattr(task, "supplies_trees", False):
            raise InputError(f"{args.arch} needs --task dependency_translation")
        return super().build_model(args, task)

    def forward(
        self, src_tokens: Tensor, prev_output_tokens: Tensor, src_trees: Tensor, **unused: Any
    ) -> tuple[Tensor, dict[str, Any]]:
        encoded = self.encoder(src_tokens, src_trees=src_trees)
        return self.decoder(prev_output_tokens, encoder_out=encoded)


def padded_links(packing: Packing, src_trees: Tensor) -> Tensor:
    """Pad a batch's links (`text.trees`) to the width of its attention scores."""
    return nn.functional.pad(src_trees, (0, 0, 0, packing.width - packing.length))
