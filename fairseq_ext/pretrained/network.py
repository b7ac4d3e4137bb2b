"""A translator of transformers, with its vocabulary in the order of a fairseq dictionary."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
import transformers
from torch import Tensor

from fairseq_ext.errors import InputError
from fairseq_ext.modules.weights import read_weights
from fairseq_ext.pretrained.quiet import loading_quietly, safe_settings
from fairseq_ext.storage import read_json, write_json
from fairseq_ext.text.codec import END_OF_SENTENCE, PAD

SETTINGS, WEIGHTS = "network.json", "network.safetensors"

_CLASSES = {
    "m2m_100": "M2M100ForConditionalGeneration",
    "marian": "MarianMTModel",
    "t5": "T5ForConditionalGeneration",
    "mt5": "MT5ForConditionalGeneration",
}
_TABLES = ("shared.weight", "embed_tokens.weight", "lm_head.weight")
_BIAS = "final_logits_bias"  # Marian's
_NEVER_WRITTEN = -30.0  # as a bias


def read_settings(published: Path, name: str) -> dict[str, Any]:
    """Read a Hugging Face folder's configuration, and refuse a model that we can't run."""
    if not (published / "config.json").is_file():
        raise InputError(f"{name} has no config.json, so it is not a Hugging Face model")
    settings = read_json(published / "config.json")
    kind = settings.get("model_type") if isinstance(settings, dict) else None
    if not isinstance(kind, str) or kind not in _CLASSES:
        raise InputError(
            f"{name} is a model of the type {kind}; give one of the M2M100 (NLLB), "
            "Marian (OPUS-MT) or T5 (MADLAD, mT5) families"
        )
    if settings.get("share_encoder_decoder_embeddings") is False:
        raise InputError(f"{name} has a vocabulary for each side, which is not supported")
    return settings


def read_published(published: Path, name: str) -> Any:
    with loading_quietly(name):
        return _build(str(published), read_settings(published, name))


def load_network(folder: Path, changes: dict[str, Any] | None = None) -> Any:
    """Load the network of one of our folders in fp32, with `changes` to its configuration."""
    settings, weights = read_json(folder / SETTINGS), read_weights(folder / WEIGHTS)
    with loading_quietly(str(folder / WEIGHTS)):
        return _build(None, settings | (changes or {}), state_dict=weights)


def save_network(network: Any, folder: Path) -> None:
    write_json(folder / SETTINGS, safe_settings(network.config.to_dict()))
    try:  # Straight to the file, since `write_weights` would hold two more copies in memory.
        safetensors.torch.save_file(_distinct_weights(network), folder / WEIGHTS)
    except safetensors.SafetensorError as error:
        raise OSError(f"can't write {folder / WEIGHTS}: {error}") from None


def special_rows(network: Any, unknown: int) -> list[int]:
    """The published rows that become `<s>`, `<pad>`, `</s>` and `<unk>`."""
    config = network.config
    start = config.decoder_start_token_id
    first = config.bos_token_id if start == config.eos_token_id else start
    return [first or 0, config.pad_token_id, config.eos_token_id, unknown]


def with_rows(network: Any, rows: Sequence[int | list[int]]) -> Any:
    """Build the same network for another vocabulary, which begins with `special_rows`.

    Each of `rows` is a piece's old row or, for a new piece, the rows whose mean it starts from.
    """
    kept = torch.tensor([row if isinstance(row, int) else 0 for row in rows])
    new = {place: tuple(row) for place, row in enumerate(rows) if isinstance(row, list)}

    def select(table: Tensor) -> Tensor:
        selected = table[kept]
        means = {like: table[list(like)].mean(0) for like in set(new.values())}
        generator = torch.Generator().manual_seed(0)
        for place, like in new.items():
            # The noise lets the first layer tell new pieces apart from the start.
            noise = torch.randn(table.shape[1:], generator=generator)
            selected[place] = means[like] + 0.1 * table[like[0]].square().mean().sqrt() * noise
        return selected

    weights = _distinct_weights(network)
    weights |= {name: select(weights[name]) for name in weights if name.endswith(_TABLES)}
    if _BIAS in weights:
        weights[_BIAS] = select(weights[_BIAS].T).T
        weights[_BIAS][0, :END_OF_SENTENCE] = _NEVER_WRITTEN
    config = network.config
    starts_with_end = config.decoder_start_token_id == config.eos_token_id
    settings = config.to_dict() | {
        "vocab_size": len(rows),
        "decoder_vocab_size": len(rows),
        "bos_token_id": 0,
        "pad_token_id": PAD,
        "eos_token_id": END_OF_SENTENCE,
        "decoder_start_token_id": END_OF_SENTENCE if starts_with_end else 0,
    }
    with loading_quietly("the network"):
        return _build(None, settings, state_dict=weights)


def _distinct_weights(network: Any) -> dict[str, Tensor]:
    """A tied weight stands once, under its first name."""
    weights = network.state_dict()
    names = {weight.data_ptr(): name for name, weight in reversed(weights.items())}
    return {name: weights[name].contiguous() for name in names.values()}


def _build(folder: str | None, settings: dict[str, Any], **source: Any) -> Any:
    kind = getattr(transformers, _CLASSES[settings["model_type"]])
    network, report = kind.from_pretrained(
        folder,
        config=kind.config_class.from_dict(safe_settings(settings)),
        dtype=torch.float32,
        attn_implementation="eager",  # On a CPU it is the faster at sentence lengths.
        output_loading_info=True,
        **source,
    )
    if report["missing_keys"]:
        raise ValueError(f"it has no weights for {min(report['missing_keys'])}")
    return network.requires_grad_(False)
