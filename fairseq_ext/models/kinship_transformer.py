"""`kinship_transformer`: encoder attention with a learnt bias for each kinship in a tree.

Half of the heads in every encoder layer have the biases. The others are plain.
"""

from argparse import Namespace
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import register_model, register_model_architecture
from fairseq.models.transformer import TransformerConfig
from torch import Tensor, nn

from fairseq_ext.models import lowres_transformer
from fairseq_ext.models.tree_reader import TreeReader, padded_links
from fairseq_ext.modules.dependency import Kinship, kinships
from fairseq_ext.modules.packing import Packing
from fairseq_ext.modules.transformer import ScoreChange

_FIRST_BIAS = 2.0  # of one attention head towards a word's head, and of another to its children


class Encoder(lowres_transformer.Encoder):
    def __init__(self, args: Namespace, dictionary: Dictionary, embedding: nn.Embedding) -> None:
        super().__init__(TransformerConfig.from_namespace(args), dictionary, embedding)
        self._plain_heads = args.encoder_attention_heads // 2
        biased_heads = args.encoder_attention_heads - self._plain_heads
        biases = torch.zeros(len(self.layers), len(Kinship), biased_heads)
        biases[:, Kinship.HEAD, 0] = biases[:, Kinship.CHILD, -1] = _FIRST_BIAS
        self.kinship_biases = nn.Parameter(biases)

    def score_changes(self, packing: Packing, **inputs: Tensor) -> dict[int, ScoreChange]:
        biases = nn.functional.pad(self.kinship_biases, (0, self._plain_heads))
        kinds = kinships(padded_links(packing, inputs["src_trees"]))
        # The gradient of a product is far quicker than that of indexing.
        chosen = nn.functional.one_hot(kinds, len(Kinship)).to(biases)
        return {
            layer: ScoreChange(bias=(chosen @ own).permute(0, 3, 1, 2))
            for layer, own in enumerate(biases)
        }


@register_model("kinship_transformer")
class KinshipTransformer(TreeReader):
    @classmethod
    def build_encoder(cls, args: Any, dictionary: Dictionary, embedding: nn.Embedding) -> Encoder:
        return Encoder(args, dictionary, embedding)


@register_model_architecture("kinship_transformer", "kinship_transformer")
def small_architecture(args: Namespace) -> None:
    lowres_transformer.small_architecture(args)
