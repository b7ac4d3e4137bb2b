"""Describes a network of transformers to CTranslate2, through its converter's private loaders."""

from typing import Any

import numpy as np
from ctranslate2.converters import transformers as converter

#: CTranslate2's names for the first four pieces of a fairseq dictionary.
_SPECIAL = ["<s>", "<blank>", "</s>", "<unk>"]


def describe(network: Any, pieces: list[str]) -> Any:
    """Return the specification of a network whose rows are fairseq's four and then `pieces`."""
    config = network.config
    loader = converter._MODEL_LOADERS[type(config).__name__]
    if config.model_type == "marian":
        # Marian's own loader drops the last row, where the published models have their padding.
        loader = converter.BartLoader()
        config.normalize_before = config.normalize_embedding = False
    spec = loader.get_model_spec(network)
    spec.config.decoder_start_token = _SPECIAL[config.decoder_start_token_id]
    # Tags are placed by attention. The mean of all heads in the last layer but one points at the
    # right word far more often than the default, which is one head of the last layer.
    spec.decoder.alignment_layer = np.int16(max(len(spec.decoder.layer) - 2, 0))
    spec.decoder.alignment_heads = np.int16(config.num_attention_heads)
    spec.config.add_source_eos = True
    spec.config.layer_norm_epsilon = getattr(config, "layer_norm_epsilon", None)
    spec.register_source_vocabulary([*_SPECIAL, *pieces])
    spec.register_target_vocabulary([*_SPECIAL, *pieces])
    spec.validate()
    spec.optimize()  # A shared weight becomes the name of its twin.
    return spec
