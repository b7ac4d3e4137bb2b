"""The two ends of fine-tuning a pretrained translator: its data folder, and its model folder."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, product
from pathlib import Path
from tempfile import TemporaryDirectory

from fairseq_ext.corpus.dropped import DROPPED_FILE
from fairseq_ext.corpus.indexed import MADE_PAIRS, IndexedText, read_sizes, write_dataset
from fairseq_ext.corpus.report import Report
from fairseq_ext.formats.lines import stream_file
from fairseq_ext.pretrained import network as networks
from fairseq_ext.pretrained.origin import ENGINE, Origin
from fairseq_ext.pretrained.pieces import load_codec, text_files, tokenizer_files
from fairseq_ext.storage import ModelKind, copy_into, writing_folder
from fairseq_ext.text.codec import FIRST_TOKEN, Rules, TextCodec
from fairseq_ext.training.importing import write_network, write_text_settings

_BLOCK = 256  # A character's neighbours in Unicode are mostly of its own script.


def adapt(parent: Path, write_data: Callable[[Path], Report], folder: Path) -> Report:
    """Fill a data folder for `pretrained_translation`, from the imported model `parent`.

    `write_data` writes an ordinary data folder. Its text is cut again into the parent's pieces, and
    stored with the parent's network, which gets a row for each character that it lacked.
    """
    model, origin = load_codec(parent), Origin.load(parent)
    with TemporaryDirectory(dir=folder) as scratch:
        report = write_data(Path(scratch))
        plain = TextCodec.load(Path(scratch))
        sides = [(model.source, plain.source), (model.target, plain.target)]
        missing = Counter(
            piece
            for side, text in sides
            for split in report.pairs.keys() & {"train", "synthetic"}
            for block in stream_file(plain.text_file(split, text))
            for piece in chain.from_iterable(map(side.split, block))
            if piece not in side.vocabulary
        )
        known, added = list(model.source.vocabulary), sorted(missing)
        rows = [*range(FIRST_TOKEN + len(known)), *_similar_rows(known, added)]
        networks.save_network(networks.with_rows(networks.load_network(parent), rows), folder)
        copy_into(folder, [*tokenizer_files(parent), *Origin.files(parent)])
        replace(origin, new_pieces=origin.new_pieces + len(added)).save(folder)

        texts = [plain.text_file(split, text) for split in report.pairs for _, text in sides]
        copy_into(folder, [*texts, *plain.folder.glob(DROPPED_FILE)])
        rules = [_rules(side.rules, text.rules) for side, text in sides]
        write_text_settings(known + added, rules, model.lengths, folder)
        _write_datasets(load_codec(folder), report.pairs)
        vocabulary = dict.fromkeys(report.vocabulary, len(known) + len(added))
        report = replace(report, vocabulary=vocabulary)
        report.save(folder)
    return report


def export_tuned(checkpoints: Sequence[Path], data: Path, out: Path, lenpen: float) -> None:
    """Write a model folder with the mean of the checkpoints' changes merged into the weights."""
    from fairseq_ext.tasks.checkpoints import read_checkpoint
    from fairseq_ext.tasks.pretrained_translation import PretrainedTranslationTask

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


def _rules(parent: Rules, corpus: Rules) -> Rules:
    """Return the corpus's rules, which also lower-case and simplify if the parent's do."""
    lowercase, simplify = corpus.lowercase or parent.lowercase, corpus.simplify or parent.simplify
    return replace(corpus, lowercase=lowercase, simplify=simplify)


def _write_datasets(codec: TextCodec, splits: Iterable[str]) -> None:
    sides = codec.source, codec.target
    for split, side in product(splits, sides):
        blocks = stream_file(codec.text_file(split, side))
        pieces = (IndexedText.of(list(map(side.encode, block))) for block in blocks)
        name = MADE_PAIRS if split == "synthetic" else split
        write_dataset(codec.dataset(name, side), pieces, side.vocabulary)
    # A script that is spelt letter by letter needs room for longer translations.
    sources, targets = (int(read_sizes(codec.dataset("train", side)).sum()) for side in sides)
    ratio = max(round(targets / sources, 3), codec.lengths.target_per_source)
    lengths = replace(codec.lengths, target_per_source=ratio)
    TextCodec.save(codec.folder, codec.source.rules, codec.target.rules, lengths)
