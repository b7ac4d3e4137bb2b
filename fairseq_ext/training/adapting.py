"""The two ends of fine-tuning a pretrained translator: its data folder, and its model folder."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from fairseq.data.indexed_dataset import MMapIndexedDatasetBuilder

from fairseq_ext.corpus.indexed import MADE_PAIRS
from fairseq_ext.formats.lines import stream_file
from fairseq_ext.pretrained import network as networks
from fairseq_ext.pretrained.origin import ENGINE, Origin
from fairseq_ext.pretrained.pieces import load_codec, text_files, tokenizer_files
from fairseq_ext.storage import ModelKind, check_folder, copy_into, writing_folder
from fairseq_ext.tasks.checkpoints import read_checkpoint
from fairseq_ext.tasks.pretrained_translation import PretrainedTranslationTask
from fairseq_ext.text.codec import FIRST_TOKEN, SideCodec, TextCodec
from fairseq_ext.training.importing import write_network, write_text_settings

#: The text files of a prepared folder, and the datasets that they become.
_DATASETS = {"train": "train", "valid": "valid", "test": "test", "synthetic": MADE_PAIRS}
_BLOCK = 256  # A character's neighbours in Unicode are mostly of its own script.


def adapt(parent: Path, corpus: Path, out: Path) -> list[str]:
    """Write the data folder for `pretrained_translation`, and return the characters added.

    It has the prepared `corpus` in the pieces of the imported `parent`, and the parent's network
    with a row for each character of the training text that it lacked.
    """
    check_folder(parent, "model")
    check_folder(corpus, "data")
    model, prepared, origin = load_codec(parent), TextCodec.load(corpus), Origin.load(parent)
    plain = prepared.source, prepared.target
    splits = [name for name in _DATASETS if prepared.text_file(name, prepared.source).is_file()]
    missing: Counter[str] = Counter()
    for side, text in zip((model.source, model.target), plain, strict=True):
        for name in sorted({"train", "synthetic"}.intersection(splits)):
            for line in _lines(prepared.text_file(name, text)):
                missing.update(piece for piece in side.split(line) if piece not in side.vocabulary)
    known, added = list(model.source.vocabulary), [piece for piece, _ in missing.most_common()]

    with writing_folder(out, "data") as folder:
        rows = [*range(FIRST_TOKEN + len(known)), *_similar_rows(known, added)]
        networks.save_network(networks.with_rows(networks.load_network(parent), rows), folder)
        copy_into(folder, [*tokenizer_files(parent), *Origin.files(parent), corpus / "report.json"])
        replace(origin, new_pieces=origin.new_pieces + len(added)).save(folder)
        rules = [
            replace(
                text.rules,
                lowercase=text.rules.lowercase or side.rules.lowercase,
                simplify=text.rules.simplify or side.rules.simplify,
            )
            for side, text in zip((model.source, model.target), plain, strict=True)
        ]
        write_text_settings(known + added, rules, model.lengths, folder)
        codec = load_codec(folder)
        copy_into(folder, [prepared.text_file(name, text) for name in splits for text in plain])
        totals = [
            sum(_write_dataset(codec, name, side) for name in splits)
            for side in (codec.source, codec.target)
        ]
        # A script that is spelt letter by letter needs room for longer translations.
        ratio = max(round(totals[1] / totals[0], 3), model.lengths.target_per_source)
        lengths = replace(model.lengths, target_per_source=ratio)
        TextCodec.save(folder, codec.source.rules, codec.target.rules, lengths)
    return added


def export_tuned(checkpoints: Sequence[Path], data: Path, out: Path, lenpen: float) -> None:
    """Write a model folder with the mean of the checkpoints' changes merged into the weights."""
    task = PretrainedTranslationTask.open(data)
    network, states = networks.load_network(data), list(map(read_checkpoint, checkpoints))
    for state in states:
        task.load_state_dict(state["task_state"])
        model = task.build_model(state["cfg"]["model"], from_checkpoint=True)
        model.load_state_dict(state["model"])
        model.merge_into(network, share=1 / len(states))
        del model
    codec = task.codec
    with writing_folder(out, "model", ModelKind(ENGINE, [codec.direction])) as folder:
        write_network(network, list(codec.source.vocabulary), folder)
        copy_into(folder, text_files(codec))
        replace(task.origin, new_pieces=0).save(folder)
        lengths = replace(codec.lengths, penalty=lenpen)
        TextCodec.save(folder, codec.source.rules, codec.target.rules, lengths)


def _similar_rows(known: list[str], added: list[str]) -> Iterator[list[int]]:
    """For each new character, the rows of the known ones near it in Unicode, or else of all."""
    blocks: dict[int, list[int]] = {}
    for row, piece in enumerate(known, FIRST_TOKEN):
        if len(piece) == 1:
            blocks.setdefault(ord(piece) // _BLOCK, []).append(row)
    every = [row for rows in blocks.values() for row in rows]
    return (blocks.get(ord(character) // _BLOCK, every) for character in added)


def _lines(path: Path) -> Iterator[str]:
    return (line for block in stream_file(path) for line in block)


def _write_dataset(codec: TextCodec, name: str, side: SideCodec) -> int:
    """Write one side of a split in fairseq's format, and return the number of its pieces."""
    prefix, total = codec.dataset(_DATASETS[name], side), 0
    builder = MMapIndexedDatasetBuilder(f"{prefix}.bin", dtype=np.int32)
    for line in _lines(codec.text_file(name, side)):
        numbers = side.numbers(side.encode(line))
        builder.add_item(torch.tensor(numbers))
        total += len(numbers)
    builder.finalize(f"{prefix}.idx")
    return total
