"""The lower layers of a pretrained text encoder, fed word by word."""

import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from fairseq_ext.errors import loading
from fairseq_ext.modules.bert import Int8Bert, is_bert
from fairseq_ext.modules.int8 import has_int8_products
from fairseq_ext.modules.precision import has_native_bf16, round_up
from fairseq_ext.modules.weights import read_weights, write_weights
from fairseq_ext.pretrained.quiet import loading_quietly, safe_settings
from fairseq_ext.storage import read_json, write_json

Words = list[list[int]]  # the encoder's pieces for each word
Framed = tuple[list[int], list[int]]  # pieces, and the word that owns each

_CONFIG, _TOKENIZER, _WEIGHTS = "encoder.json", "encoder.tokenizer.json", "encoder.safetensors"
_PUBLISHED_FILES = "config.json", "tokenizer.json", "model.safetensors"
_WIDTH_STEP = 8
_MOST_PIECES_IN_A_WORD = 24
_TYPICAL_TEXT = (
    "The train left at 9, and we walked home. 我们明天再去看他。 วันนี้อากาศดีมาก Сайн байна уу?"
)
_TYPICAL_PIECES = 31
_NO_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}


class PretrainedEncoder(nn.Module):
    """Any BERT-like model that transformers knows. Saved, it needs no hub."""

    def __init__(self, model: Any, settings: dict[str, Any], tokenizer: Tokenizer) -> None:
        """`model` is one of transformers, or an `Int8Bert`."""
        super().__init__()
        self.model, self._settings = model, settings
        self.size: int = settings["hidden_size"]
        self.depth: int = settings["num_hidden_layers"]
        self.most_pieces: int = min(settings["max_position_embeddings"] - 2, 512) - 16
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # so `</s>` in the text is only text
        self._tokenizer = tokenizer
        self._known: dict[str, list[int]] = {}

    @classmethod
    def fetch(cls, name: str, layers: float = math.inf) -> Self:
        """Load an encoder from a hub name or a folder, with at most `layers` layers."""
        import transformers

        from fairseq_ext.pretrained import hub

        folder = str(hub.fetch(name))
        with loading_quietly(f"the encoder {name}"):
            config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            config.num_hidden_layers = min(layers, config.num_hidden_layers)
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model = _build(folder, config.to_dict(), dtype=torch.float32)
            return cls(model, _settings_of(model), tokenizer.backend_tokenizer)

    @classmethod
    def fetch_frozen(cls, name: str, device: torch.device) -> Self:
        """Like `fetch`, for an encoder that is neither trained nor saved. On an x86 CPU, one that
        was published as a bare BERT or RoBERTa runs in int8, and starts without transformers."""
        from fairseq_ext.pretrained import hub

        folder = hub.fetch(name)
        config, tokenizer, tensors = files = [folder / file for file in _PUBLISHED_FILES]
        if has_int8_products(device) and all(map(Path.is_file, files)):
            with loading(f"the encoder {name}"):
                settings, weights = read_json(config), read_weights(tensors)
                if is_bert(settings, weights):
                    return cls._in_int8(settings, weights, Tokenizer.from_file(str(tokenizer)))
        return cls.fetch(str(folder)).freeze(device)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Self:
        """Open a saved encoder, frozen. On an x86 CPU, a BERT or a RoBERTa runs in int8."""
        settings, weights = read_json(folder / _CONFIG), read_weights(folder / _WEIGHTS)
        with loading(what := f"the encoder in {folder}"):
            tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
            if has_int8_products(device) and is_bert(settings, weights):
                return cls._in_int8(settings, weights, tokenizer)
        with loading_quietly(what):
            model = _build(None, settings, state_dict=weights, dtype=torch.bfloat16)
            return cls(model, _settings_of(model), tokenizer).freeze(device)

    @classmethod
    def _in_int8(
        cls, settings: dict[str, Any], weights: dict[str, Tensor], tokenizer: Tokenizer
    ) -> Self:
        tokenizer.no_padding()
        typical = tokenizer.encode(_TYPICAL_TEXT).ids[:_TYPICAL_PIECES]
        return cls(Int8Bert(settings, weights, typical), settings, tokenizer)

    def save(self, folder: Path) -> list[str]:
        """Write the encoder to a folder, and return the names of its files."""
        write_json(folder / _CONFIG, safe_settings(self._settings))
        self._tokenizer.save(str(folder / _TOKENIZER), pretty=False)
        weights = self.model.state_dict()
        write_weights(folder / _WEIGHTS, {name: weights[name].bfloat16() for name in weights})
        return [_CONFIG, _TOKENIZER, _WEIGHTS]

    def freeze(self, device: torch.device) -> Self:
        """Round the weights as `save` does, and compute in bf16 wherever that is faster."""
        self.requires_grad_(False).eval().to(device, torch.bfloat16)
        if not has_native_bf16(device):
            # Most of the weights are word vectors, and a text needs few of those.
            vectors = self.model.get_input_embeddings()
            vectors.register_forward_hook(lambda _layer, _pieces, rows: rows.float())
            self.model.set_input_embeddings(nn.Identity())
            self.model.float().set_input_embeddings(vectors)
        return self

    def tune_from(self, layer: int) -> list[nn.Parameter]:
        """Freeze all below this layer, counted from 0, and return what is left to train."""
        for name, weight in self.model.named_parameters():
            numbers = [int(part) for part in name.split(".") if part.isdecimal()]
            weight.requires_grad_(bool(numbers) and numbers[0] >= layer)
        return [weight for weight in self.parameters() if weight.requires_grad]

    def split(self, words: Sequence[str]) -> Words:
        """Cut each word into one or more of the encoder's pieces."""
        if len(self._known) > 1 << 18:
            self._known.clear()
        for word in set(words).difference(self._known):
            pieces = self._tokenizer.encode(word, add_special_tokens=False).ids
            pieces = pieces or self._tokenizer.encode("?", add_special_tokens=False).ids
            self._known[word] = pieces[:_MOST_PIECES_IN_A_WORD]
        return [self._known[word] for word in words]

    def frame(self, *texts: Words) -> Framed:
        """One or two texts between the encoder's own marks, and for each piece the word of the
        last text that it belongs to, or -1."""
        template = self._tokenizer.encode("a", "a" if len(texts) > 1 else None)
        pieces: list[int] = []
        owners: list[int] = []
        slots = zip(template.sequence_ids, template.ids, strict=True)
        for text, slot in groupby(slots, lambda pair: pair[0]):
            words = [[piece for _, piece in slot]] if text is None else texts[text]
            for number, word in enumerate(words):
                pieces += word
                owners += [number if text == len(texts) - 1 else -1] * len(word)
        return pieces, owners

    def forward(self, framed: Sequence[Framed], layers: Sequence[int]) -> Tensor:
        """The mean over each word's pieces, `batch × words × layers × C`; zero for padding."""
        width = padded_width(max(len(pieces) for pieces, _ in framed))
        pad, device = self._settings.get("pad_token_id") or 0, self.model.device
        tokens = torch.tensor([p + [pad] * (width - len(p)) for p, _ in framed], device=device)
        owners = torch.tensor([o + [-1] * (width - len(o)) for _, o in framed], device=device)
        lengths = torch.tensor([len(pieces) for pieces, _ in framed], device=device)
        real = torch.arange(width, device=device) < lengths[:, None]
        if isinstance(self.model, Int8Bert):
            states = self.model(tokens, real, layers)
        else:
            every = self.model(tokens, attention_mask=real, output_hidden_states=True).hidden_states
            states = [every[layer] for layer in layers]
        chosen = torch.stack(states, 2).float()
        owned = owners[:, None] == torch.arange(int(owners.max()) + 1, device=device)[:, None]
        with torch.autocast(device.type, enabled=False):
            means = (owned / owned.sum(2, keepdim=True).clamp(min=1)) @ chosen.flatten(2)
        return means.unflatten(2, chosen.shape[2:])


def padded_width(pieces: int) -> int:
    return round_up(pieces, _WIDTH_STEP)


def _settings_of(model: Any) -> dict[str, Any]:
    """Some kinds of model store their sizes under names of their own."""
    sizes = "hidden_size", "num_hidden_layers", "max_position_embeddings"
    return model.config.to_dict() | {name: getattr(model.config, name) for name in sizes}


def _build(name: str | None, settings: dict[str, Any], **source: Any) -> nn.Module:
    import transformers

    config = transformers.AutoConfig.for_model(**safe_settings(settings) | _NO_DROPOUT)
    model, report = transformers.MODEL_MAPPING[type(config)].from_pretrained(
        name,
        config=config,
        attn_implementation="eager",
        output_loading_info=True,
        **source,
    )
    if missing := sorted(name for name in report["missing_keys"] if "pooler" not in name):
        raise ValueError(f"it has no weights for {missing[0]}")
    model.pooler = None
    return model
