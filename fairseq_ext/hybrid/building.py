"""Builds and tunes a hybrid translator, and leaves out any extra input that doesn't help it."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from fairseq_ext.corpus.monolingual import usable_lines
from fairseq_ext.errors import counted
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.hybrid import LEFT_OUT, NOTES_FILE, USED
from fairseq_ext.hybrid.candidates import Phrasebook
from fairseq_ext.hybrid.context import Reader
from fairseq_ext.hybrid.corpus import AlignedCorpus, as_words, numbered, read_split
from fairseq_ext.hybrid.decoder import WEIGHTS
from fairseq_ext.hybrid.dictionary import Entry, count_spellings, listed_table
from fairseq_ext.hybrid.phrases import extract
from fairseq_ext.hybrid.system import Hybrid
from fairseq_ext.hybrid.tuning import Translations, bleu_of, tune
from fairseq_ext.ngrams.mixture import fit_shares, mix
from fairseq_ext.ngrams.model import NgramModel
from fairseq_ext.phrase_based.compiled import Array
from fairseq_ext.storage import ModelKind, check_folder, write_json, writing_folder
from fairseq_ext.text.codec import TextCodec

Notes = list[tuple[str, str]]

_ORDER, _ORDER_FOR_SHARES = 6, 3
_LEAST_SHARE = 0.01  # of the language model, for a text to be worth its size
_MOST_SENTENCES = 400_000  # of all the texts together
#: In BLEU. A dictionary is for words that a validation set hardly has, so it may lose this much.
_NOISE = 0.05
_DERIVATIONS = 100
_MOST_VALIDATED = 1500  # sentences


def build(
    corpus: AlignedCorpus,
    context: Path,
    texts: Sequence[Path],
    dictionaries: Sequence[tuple[str, set[Entry]]],
    rounds: int,
    out: Path,
) -> None:
    """Write the model folder `out`. `texts` are in the target language. Dictionaries have names."""
    check_folder(context, "context")
    codec, notes = corpus.codec, Notes()
    sources, references = _validation_pairs(codec)
    seen = count_spellings(codec.source, corpus.sources if dictionaries else [])
    kept = dict(enumerate(entries for _, entries in dictionaries))
    phrasebook = Phrasebook(codec, *extract(corpus), listed_table([*kept.values()], seen))
    system = Hybrid(
        codec,
        Reader.load(context, codec),
        phrasebook,
        _language_model(corpus, references, texts, notes),
        np.array(list(WEIGHTS.values())),
    )
    vectors = system.reader.vectors(sources)

    def translate(weights: Array, count: int = _DERIVATIONS) -> Iterator[Translations]:
        system.weights = weights
        for lattice in map(system.search, sources, vectors, strict=True):
            paths = lattice.best_paths(count)
            yield lattice.translations(paths), lattice.features(paths)

    bleu, system.weights = tune(translate, references, system.weights, rounds)
    for number, (name, entries) in enumerate(dictionaries):
        phrasebook.listed = listed_table([kept[n] for n in kept if n != number], seen)
        without = bleu_of((found[0] for found, _ in translate(system.weights, 1)), references)
        fate = USED if bleu >= without - _NOISE else LEFT_OUT
        size = counted(len(entries), "entry", "entries")
        effect = f"With its {size}, validation BLEU changes by {bleu - without:+.2f}."
        notes.append((name, f"{fate}. {effect}"))
        if fate != USED:
            bleu = without
            del kept[number]
    phrasebook.listed = listed_table([*kept.values()], seen)

    for name, note in notes:
        print(f"{name}: {note}")
    with writing_folder(out, "model", ModelKind("hybrid", [codec.direction])) as folder:
        system.save(folder)
        write_json(folder / NOTES_FILE, notes)


def _validation_pairs(codec: TextCodec) -> tuple[list[list[str]], list[Array]]:
    """Read the sources' pieces and the targets' numbers. A large set gives an even sample."""
    sources = read_lines(codec.text_file("valid", codec.source))
    _, targets = read_split(codec, "valid")
    step = -(-len(sources) // _MOST_VALIDATED)
    return list(map(codec.source.encode, sources[::step])), targets[::step]


def _language_model(
    corpus: AlignedCorpus, references: list[Array], paths: Sequence[Path], notes: Notes
) -> NgramModel:
    """Mix the corpus's model with those of the texts that help to predict the `references`."""
    side, texts, names = corpus.codec.target, [as_words(corpus.targets)], []
    room = _MOST_SENTENCES
    read = [(read_lines(path), path) for path in paths]
    shortest_first = sorted(read, key=lambda pair: len(pair[0]))
    for place, (lines, path) in enumerate(shortest_first):
        # What a short text leaves of its room goes to the longer ones.
        some = random.Random(1).sample(lines, min(len(lines), room // (len(paths) - place)))
        room -= len(some)
        if some := some and usable_lines([(path, some)], corpus.codec):
            texts.append(as_words(numbered(side, side.encode(line)) for line in some))
            names.append(path.name)
        else:
            notes.append((path.name, f"{LEFT_OUT}. It has no sentence that isn't held out."))
    if not names:
        return NgramModel.estimate(texts[0], _ORDER)
    shares = fit_shares(texts, as_words(references), _ORDER_FOR_SHARES)
    for name, text, share in zip(names, texts[1:], shares[1:], strict=True):
        fate = USED if share >= _LEAST_SHARE else LEFT_OUT
        notes.append(
            (name, f"{fate}. Its {len(text):,} sentences earn {share:.1%} of the language model.")
        )
    shares[0] = max(shares[0], _LEAST_SHARE)
    kept = np.flatnonzero(shares >= _LEAST_SHARE)
    return mix([texts[number] for number in kept], shares[kept], _ORDER)
