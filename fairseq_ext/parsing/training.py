"""Trains a parser on a treebank. Each sentence is encoded once."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from fairseq_ext.errors import InputError, counted
from fairseq_ext.evaluation.attachment import attachment_scores
from fairseq_ext.formats.conllu import Sentence
from fairseq_ext.modules.batches import equal_batches, scheduled
from fairseq_ext.modules.precision import default_device, mixed_precision, product_dtype
from fairseq_ext.parsing.mapping import anchors, learn_map
from fairseq_ext.parsing.network import BiaffineNetwork
from fairseq_ext.parsing.parser import Parser
from fairseq_ext.parsing.segmenting import LearntSegmenter
from fairseq_ext.parsing.word_order import REWRITERS
from fairseq_ext.pretrained.encoder import PretrainedEncoder
from fairseq_ext.text.codec import Rules
from fairseq_ext.text.languages import get_language
from fairseq_ext.text.trees import Tree

_BATCH_WORDS = 500
_LONGEST_SENTENCE = 200  # words
_SENTENCES_FOR_THE_MAP = 4000
_TRANSFER_EPOCHS = 2
_MOST_EPOCHS, _WORDS_TO_LEARN_FROM = 25, 1_600_000


@dataclass(frozen=True)
class Settings:
    lang: str  # that the parser is for
    encoder: str
    layers: Sequence[int]
    epochs: int | None = None
    reorder: bool = True
    seed: int = 1


def train_parser(
    treebank: list[Sentence],
    valid: list[Sentence],
    own_text: list[list[str]],
    settings: Settings,
    tell: Callable[[str], None],
) -> Parser:
    """Train a parser, keeping the epoch that does best on `valid`.

    Given `own_text` in the parser's language, it also learns a map from that to the treebank's.
    """
    rng = random.Random(settings.seed)
    torch.manual_seed(settings.seed)
    treebank = [sentence for sentence in treebank if len(sentence.tags) <= _LONGEST_SENTENCE]
    if not treebank:
        raise InputError(f"the treebank has no sentence of up to {_LONGEST_SENTENCE} words")
    trees = [sentence.tree for sentence in treebank]
    language = get_language(settings.lang)
    texts = [sentence.text for sentence in treebank]
    transfer = sum(map(language.is_wrong_script, texts)) > len(texts) / 2
    if transfer and settings.reorder and language.code in REWRITERS:
        tell(f"giving the treebank the word order of {language.code}")
        trees = [REWRITERS[language.code](sentence, rng) for sentence in treebank]
    else:  # A treebank has `do n't`, but raw text will have `don't`.
        trees += [s.written_tree for s in treebank if len(s.tokens) < len(s.tree.words)]

    parser = _untrained(trees, settings)
    if not transfer and not language.spaced:
        tell("learning where the treebank's words end")
        parser.segmenter = LearntSegmenter.learn(treebank, Rules(settings.lang, "word"))
    tell(f"encoding {counted(len(trees), 'sentence')}")
    words = [tree.words for tree in trees]
    vectors = parser.encode(words)
    own_epochs = min(-(-_WORDS_TO_LEARN_FROM // sum(map(len, words))), _MOST_EPOCHS)
    epochs = settings.epochs or (_TRANSFER_EPOCHS if transfer else own_epochs)
    _fit(parser, trees, vectors, [sentence.tree for sentence in valid], epochs, rng, tell)

    if own_text:
        tell("learning the map")
        own_text = rng.sample(own_text, min(len(own_text), _SENTENCES_FOR_THE_MAP))
        sides = anchors(own_text, parser.encode(own_text)), anchors(words, vectors)
        if min(map(len, sides)) < 2:
            raise InputError("a map needs more text: hardly any word occurs three times")
        parser.mapping = torch.stack(
            list(map(learn_map, *(side.unbind(1) for side in sides), strict=True))
        )
    return parser


def _untrained(trees: list[Tree], settings: Settings) -> Parser:
    device = default_device()
    encoder = PretrainedEncoder.fetch(settings.encoder, max(settings.layers)).freeze(device)
    layers = sorted({min(layer, encoder.depth) for layer in settings.layers})
    labels = sorted({label for tree in trees for label in tree.labels} - {"root"}) or ["dep"]
    network = BiaffineNetwork(len(layers) * encoder.size, len(labels)).to(device)
    return Parser(settings.lang, encoder, layers, labels, network)


def _fit(
    parser: Parser,
    trees: list[Tree],
    vectors: list[Tensor],
    valid: list[Tree],
    epochs: int,
    rng: random.Random,
    tell: Callable[[str], None],
) -> None:
    network, device = parser.network, vectors[0].device
    numbers = {label: number for number, label in enumerate(parser.labels)} | {"root": -100}
    heads = [torch.tensor(tree.heads, device=device) for tree in trees]
    labels = [
        torch.tensor([numbers[name] for name in tree.labels], device=device) for tree in trees
    ]
    valid_words = [tree.words for tree in valid]
    valid_vectors = parser.encode(valid_words)
    optimizer = torch.optim.AdamW(
        network.parameters(), 2e-3, (0.9, 0.95), weight_decay=0.1, fused=True
    )

    best, kept = -1.0, network.state_dict()
    for epoch in range(epochs):
        network.train()
        total = torch.zeros([], device=device)
        batches = equal_batches(list(map(len, heads)), _BATCH_WORDS, rng)
        for batch in scheduled(optimizer, batches, epoch, epochs):
            x, *wanted = (
                torch.stack([part[n] for n in batch]) for part in (vectors, heads, labels)
            )
            with mixed_precision(device):
                loss = network.loss(x.to(product_dtype(network.root)), *wanted)
            optimizer.zero_grad()
            (loss / _BATCH_WORDS).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
            optimizer.step()
            total += loss.detach()
        news = f"epoch {epoch + 1}/{epochs}  loss {total / sum(map(len, heads)):.3f}"
        if valid:
            scores = attachment_scores(valid, parser.parse_vectors(valid_words, valid_vectors))
            news += f"  valid UAS {scores.uas:.2f}  LAS {scores.las:.2f}"
            if scores.las > best:
                best, kept = scores.las, {n: w.clone() for n, w in network.state_dict().items()}
        tell(news)
    network.load_state_dict(kept)
