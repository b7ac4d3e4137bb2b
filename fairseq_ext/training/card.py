"""A model folder's `README.md`: its languages, data, scores and licence, as a Hugging Face card.

The card is its owner's to edit, so it is not among the files that the manifest checks.
"""

import filecmp
import json
import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import xxhash

from fairseq_ext.corpus.report import REPORT_FILE, Report
from fairseq_ext.corpus.vocabulary import GROWTH_FILE
from fairseq_ext.errors import counted
from fairseq_ext.formats.output import save_lines
from fairseq_ext.hybrid import NOTES_FILE, USED
from fairseq_ext.pretrained.origin import Origin, is_pretrained
from fairseq_ext.storage import Manifest, ModelKind, read_json
from fairseq_ext.text.codec import TextCodec

CARD, SPARE_CARD = "README.md", "README.new.md"

_PHRASE_ENGINES = "hybrid", "phrase_based"
_SYSTEMS = {
    "ctranslate2": "a Transformer",
    "fairseq": "a neural network",
    "hybrid": "a hybrid of phrases and a small network",
    "phrase_based": "a phrase-based system",
    "pretrained": "a pretrained translator",
}
_WRAPPER = textwrap.TextWrapper(100, break_long_words=False, break_on_hyphens=False)


class Scores(NamedTuple):
    """A model's scores on its data folder's test set."""

    bleu: float
    chrf: float
    signature: str


def write_card(
    model: Path, data: Path, scores: Scores | None = None, teacher: Path | None = None
) -> None:
    """Describe a model that was made from `data`, and perhaps from a `teacher`'s translations."""
    _write(model, _paragraphs(model, data, scores, teacher))


def write_joint_card(model: Path, parts: Iterable[tuple[Path, Path, Scores]]) -> None:
    """Describe a model of several directions, given the model, data and scores of each."""
    _write(model, chain.from_iterable(_paragraphs(*part, options=" -s L -t L") for part in parts))


def copy_card(original: Path, model: Path) -> None:
    """Give a copy of a model the original's card, with any edits."""
    if (card := original / CARD).is_file():
        _save(model, _unsealed(card) or card.read_text("utf-8", "replace").rstrip())
    else:
        remove_card(model)


def remove_card(model: Path) -> None:
    """Remove the cards that we wrote for an earlier model in this folder."""
    for path in (model / CARD, model / SPARE_CARD):
        if _unsealed(path):
            path.unlink()
        elif path.exists():
            print(f"{path} is kept, though it may describe an earlier model.")


def _write(model: Path, paragraphs: Iterable[str]) -> None:
    """Save the paragraphs as the model's card, under a header with its languages."""
    tags = chain.from_iterable(_kind(model).directions)
    codes = list(dict.fromkeys(tag.partition("-")[0] for tag in tags))
    header = ["---", f"language: {json.dumps(codes)}", "pipeline_tag: translation", "---"]
    _save(model, "\n\n".join(["\n".join(header), *map(_WRAPPER.fill, paragraphs)]))


def _paragraphs(
    model: Path, data: Path, scores: Scores | None, teacher: Path | None = None, options: str = ""
) -> list[str]:
    """Describe one direction. `options` are those that `translate` needs for it."""
    kind = _kind(model)
    ((source, target),) = kind.directions
    return [
        f"# Translation from {source} to {target}",
        f"This is {_SYSTEMS[kind.engine]}, made with fairseq-ext. It translates raw text:",
        f"    fairseq-ext translate THIS_FOLDER{options} < input.txt",
        "## Data",
        " ".join(_data(model, data, kind.engine)),
        "## Scores",
        _scores(data, scores),
        "## Licence",
        *_licence(model, teacher, kind.engine),
    ]


def _kind(model: Path) -> ModelKind:
    kind = Manifest.read(model).model
    assert kind
    return kind


def _data(model: Path, data: Path, engine: str) -> Iterator[str]:
    if (data / GROWTH_FILE).is_file() or is_pretrained(model):
        yield "It was fine-tuned from another model."
    if (data / REPORT_FILE).is_file():  # A model folder can stand in for its data.
        pairs = Report.load(data).pairs
        yield f"It learnt from {counted(pairs['train'], 'sentence pair')}."
        if "synthetic" in pairs and engine not in _PHRASE_ENGINES:
            yield f"It also learnt from {pairs['synthetic']:,} that a model translated."
    if engine == "hybrid":
        if used := sum(fate.startswith(USED) for _, fate in read_json(model / NOTES_FILE)):
            yield f"It uses {counted(used, 'further file')} of text or words; see `{NOTES_FILE}`."
        if (model / "encoder.json").is_file():
            yield "It holds a copy of a pretrained encoder."
    if TextCodec.load(data).target.rules.lowercase:
        yield "Its text was put in lower case."


def _scores(data: Path, scores: Scores | None) -> str:
    if not scores:
        return "None are recorded. `fairseq-ext score` compares its output with a reference."
    codec = TextCodec.load(data)
    train, test = (codec.text_file(split, codec.source) for split in ("train", "test"))
    if filecmp.cmp(train, test, shallow=False):
        return "It learnt from too few pairs for any to be held out as a test set."
    sentences = counted(Report.load(data).pairs["test"], "test sentence")
    return (
        f"On {sentences} it scores {scores.bleu:.2f} BLEU and {scores.chrf:.2f} chrF. Expect less "
        f"on other kinds of text. sacrebleu's signature is `{scores.signature}`."
    )


def _licence(model: Path, teacher: Path | None, engine: str) -> Iterator[str]:
    yield (
        "Its maker has not yet stated a licence here. The terms of its data, and of any model "
        "that it draws on, may limit its use."
    )
    for folder, relation in [(model, "fine-tuned"), (teacher, "distilled")]:
        if folder and is_pretrained(folder):
            origin = Origin.load(folder)
            yield f"It was {relation} from {origin.name}. {origin.notice}"
    if engine in _PHRASE_ENGINES:
        yield "It holds most phrases of its corpus, so share it only where you could share those."


def _save(model: Path, text: str) -> None:
    """Replace the card. If someone has edited it, the new one goes beside it."""
    card, spare = model / CARD, model / SPARE_CARD
    free = [path for path in (card, spare) if not path.exists() or _unsealed(path)]
    for path in free[1:]:
        path.unlink(missing_ok=True)
    if free:
        save_lines(free[0], [text, "", _seal(text)])
    if card not in free:
        outcome = f"so the new card is {spare}" if free else f"and so has {spare}; both are kept"
        print(f"{card} has been edited, {outcome}.")


def _unsealed(path: Path) -> str:
    """Return a card without its last line if it is as we wrote it, and otherwise nothing."""
    if not path.is_file():
        return ""
    text, _, last = path.read_text("utf-8", "replace").rstrip().rpartition("\n\n")
    return text if last == _seal(text) else ""


def _seal(text: str) -> str:
    return f"<!-- fairseq-ext: {xxhash.xxh3_64_hexdigest(text.encode())} -->"
