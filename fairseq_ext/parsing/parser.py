"""Parses words with a frozen multilingual encoder, an optional map, and the biaffine network."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor
from tqdm import tqdm

from fairseq_ext.errors import loading
from fairseq_ext.hardware import keep_freed_memory
from fairseq_ext.modules.batches import equal_batches
from fairseq_ext.modules.precision import default_device
from fairseq_ext.modules.weights import read_weights, write_weights
from fairseq_ext.parsing.network import BiaffineNetwork
from fairseq_ext.parsing.segmenting import LearntSegmenter, split_compounds
from fairseq_ext.pretrained.encoder import PretrainedEncoder, Words, padded_width
from fairseq_ext.storage import read_json, write_json
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.trees import TREES_FILE, Tree

_WEIGHTS = "parser.safetensors"
_BATCH_PIECES = 1536
_BATCH_WORDS = 2000
_SENTENCES_AT_ONCE = 4000


@dataclass
class Parser:
    lang: str
    encoder: PretrainedEncoder
    layers: list[int]  # of the encoder, where 0 is its embeddings
    labels: list[str]
    network: BiaffineNetwork
    #: `layers × C × C`: takes this language's vectors to where the treebank's were.
    mapping: Tensor | None = None
    segmenter: LearntSegmenter | None = None
    #: Without a segmenter, whether to split the dictionary's compounds.
    splits_compounds: bool = True

    @classmethod
    def load(cls, folder: Path, device: str | None = None) -> Self:
        place = default_device(device)
        settings, weights = read_json(folder / TREES_FILE), read_weights(folder / _WEIGHTS)
        encoder = PretrainedEncoder.load(folder, place)
        mapping = weights.pop("mapping").to(place) if "mapping" in weights else None
        with loading(str(folder / _WEIGHTS)):
            lang, layers, labels = (settings[name] for name in ("lang", "layers", "labels"))
            learnt = weights.pop("segmenter", None)
            segmenter = (
                None if learnt is None else LearntSegmenter(Rules(lang, "word"), learnt.numpy())
            )
            network = BiaffineNetwork(len(layers) * encoder.size, len(labels))
            network.load_state_dict(weights)
        splits = bool(settings.get("splits_compounds"))
        return cls(lang, encoder, layers, labels, network.to(place), mapping, segmenter, splits)

    def save(self, folder: Path) -> None:
        weights = dict(self.network.state_dict())
        if self.mapping is not None:
            weights["mapping"] = self.mapping
        if self.segmenter:
            weights["segmenter"] = torch.from_numpy(self.segmenter.weights)
        write_weights(folder / _WEIGHTS, weights)
        files = [_WEIGHTS, *self.encoder.save(folder)]
        settings = {
            name: getattr(self, name) for name in ("lang", "layers", "labels", "splits_compounds")
        }
        write_json(folder / TREES_FILE, {"kind": "biaffine", "files": files} | settings)

    def words(self, text: str, rules: Rules) -> list[str]:
        if self.segmenter:
            return self.segmenter.words(text)
        return split_compounds(rules.words(text)) if self.splits_compounds else rules.words(text)

    def parse(self, sentences: Sequence[list[str]]) -> list[Tree]:
        distinct = list(map(list, dict.fromkeys(map(tuple, sentences))))
        trees = {}
        with tqdm(
            desc="parsing", total=len(distinct), unit=" lines", delay=2, leave=False, disable=None
        ) as progress:
            for start in range(0, len(distinct), _SENTENCES_AT_ONCE):
                some = distinct[start : start + _SENTENCES_AT_ONCE]
                for tree in self.parse_vectors(some, self.encode(some)):
                    trees[tuple(tree.words)] = tree
                progress.update(len(some))
        return [trees[tuple(words)] for words in sentences]

    @torch.no_grad()
    def encode(self, sentences: Sequence[list[str]]) -> list[Tensor]:
        """Encode each sentence as `words × layers × C`, in bf16 and before the map."""
        keep_freed_memory()
        windows = [self._windows(self.encoder.split(words)) for words in sentences]
        flat = [window for sentence in windows for window in sentence]
        framed = list(map(self.encoder.frame, flat))
        found: dict[int, Tensor] = {}
        for batch in equal_batches([padded_width(len(p)) for p, _ in framed], _BATCH_PIECES):
            vectors = self.encoder([framed[number] for number in batch], self.layers).bfloat16()
            found |= {
                n: rows[: len(flat[n])].clone() for n, rows in zip(batch, vectors, strict=True)
            }
        numbers = iter(range(len(flat)))
        return [torch.cat([found.pop(next(numbers)) for _ in sentence]) for sentence in windows]

    @torch.no_grad()
    def parse_vectors(self, sentences: Sequence[list[str]], vectors: list[Tensor]) -> list[Tree]:
        self.network.eval()
        trees = {}
        for batch in equal_batches(list(map(len, sentences)), _BATCH_WORDS):
            x = torch.stack([vectors[number] for number in batch]).float()
            if self.mapping is not None:
                x = torch.einsum("bwlc,lcd->bwld", x, self.mapping)
            heads, labels = (found.tolist() for found in self.network.parse(x))
            for number, head_row, label_row in zip(batch, heads, labels, strict=True):
                names = [
                    self.labels[label] if head else "root"
                    for head, label in zip(head_row, label_row, strict=True)
                ]
                trees[number] = Tree(sentences[number], head_row, names)
        return [trees[number] for number in range(len(sentences))]

    def _windows(self, words: Words) -> list[Words]:
        """Cut a sentence into parts that fit the encoder. It is still parsed whole."""
        windows: list[Words] = [[]]
        pieces = 0
        for word in words:
            pieces += len(word)
            if pieces > self.encoder.most_pieces:
                windows.append([])
                pieces = len(word)
            windows[-1].append(word)
        return windows
