"""A model folder's `README.md`: its languages, data, scores and licence, as a Hugging Face card.

The card is its owner's to edit, so it is not among the files that the manifest checks.
"""

import json
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import xxhash

from fairseq_ext.errors import counted
from fairseq_ext.formats.output import save_lines
from fairseq_ext.pretrained.origin import Origin, is_pretrained
from fairseq_ext.storage import check_folder, read_json
from fairseq_ext.text.codec import TextCodec

CARD, SPARE_CARD = "README.md", "README.new.md"

_SYSTEMS = {
    "ctranslate2": "a Transformer",
    "fairseq": "a neural network",
    "hybrid": "a hybrid of phrases and a small network",
    "phrase_based": "a phrase-based system",
    "pretrained": "a pretrained translator",
}
#: The recipe's options that bring in other people's work.
_SOURCES = {
    "--from": "the model that it was fine-tuned from",
    "--teacher": "a teacher's translations",
    "--encoder": "a pretrained encoder",
    "--mono": "text in the target language",
    "--mono-source": "text in the source language",
    "--also": "corpora from other languages",
    "--dictionary": "word lists",
}


class Scores(NamedTuple):
    """On the data folder's test set."""

    bleu: float
    chrf: float
    signature: str


def write_card(
    model: Path, data: Path, scores: Scores | None = None, given: frozenset[str] = frozenset()
) -> None:
    """Describe a model that was made from `data`, by a recipe with the options `given`."""
    kind = check_folder(model, "model").model
    assert kind
    ((source, target),) = kind.directions
    origin = Origin.load(model) if is_pretrained(model) else None
    header = ["---", f"language: {json.dumps([source, target])}", "pipeline_tag: translation"]
    header += ["library_name: fairseq-ext", "---"]
    paragraphs = [
        f"# Translation from {source} to {target}",
        f"This is {_SYSTEMS[kind.engine]}, made with fairseq-ext. It translates raw text:",
        "    fairseq-ext translate THIS_FOLDER < input.txt",
        "## Data",
        *_data(data, given),
        "## Scores",
        _scores(data, scores),
        "## Licence",
        *_licence(origin, has_phrases=kind.engine in ("hybrid", "phrase_based")),
    ]
    filled = (text if text[0] == " " else textwrap.fill(text, 100) for text in paragraphs)
    _save(model, "\n\n".join(["\n".join(header), *filled]))


def join_cards(parts: Sequence[Path], model: Path) -> None:
    """Describe a model that has the direction of each of `parts`."""
    texts = list(map(_our_text, parts))
    bodies = (text.partition("\n---\n\n")[2] for text in texts[1:])
    joined = "\n\n".join([texts[0], *bodies])
    _save(model, joined.replace("THIS_FOLDER", "THIS_FOLDER -s L -t L"))


def copy_card(original: Path, model: Path) -> None:
    """Describe a copy of a model as the original is described, if that has a card."""
    if text := _our_text(original):
        _save(model, text)
    elif _generated_text(model / CARD):
        (model / CARD).unlink()


def _data(data: Path, given: frozenset[str]) -> Iterator[str]:
    pairs = read_json(data / "report.json")["pairs"]
    made = f", and {pairs['synthetic']:,} that a model translated" if "synthetic" in pairs else ""
    yield f"It learnt from {counted(pairs['train'], 'sentence pair')}{made}."
    if others := [
        f"{source} (`{option}`)" for option, source in _SOURCES.items() if option in given
    ]:
        yield f"It also draws on {', '.join(others)}."
    if TextCodec.load(data).target.rules.lowercase:
        yield "Its text was put in lower case."


def _scores(data: Path, scores: Scores | None) -> str:
    if not scores:
        return "It has not been tested. `fairseq-ext score` compares its output with a reference."
    report = read_json(data / "report.json")
    if report.get("handful"):
        return "It learnt from too few pairs for any to be held out as a test set."
    return (
        f"On {counted(report['pairs']['test'], 'test sentence')} it scores {scores.bleu:.2f} BLEU "
        f"and {scores.chrf:.2f} chrF. Expect less on other kinds of text. sacrebleu's signature is "
        f"`{scores.signature}`."
    )


def _licence(origin: Origin | None, has_phrases: bool) -> Iterator[str]:
    yield (
        "Its maker has not yet stated a licence here. The terms of its data, and of any model "
        "that it draws on, may limit its use."
    )
    if origin:
        yield f"It was fine-tuned from {origin.name}. {origin.notice}"
    if has_phrases:
        yield "It holds most phrases of its corpus, so share it only where you could share those."


def _save(model: Path, text: str) -> None:
    """Replace the card, unless someone has edited it. Then the new one goes beside it."""
    is_edited = (model / CARD).exists() and not _generated_text(model / CARD)
    path = model / (SPARE_CARD if is_edited else CARD)
    save_lines(path, [text, "", _seal(text)])
    if is_edited:
        print(f"{model / CARD} has been edited, so the new card is {path}.")
    else:
        (model / SPARE_CARD).unlink(missing_ok=True)


def _our_text(model: Path) -> str:
    return _generated_text(model / CARD) or _generated_text(model / SPARE_CARD)


def _generated_text(path: Path) -> str:
    """Return a card without its last line if it is as we wrote it, and otherwise nothing."""
    if not path.is_file():
        return ""
    text, _, last = path.read_text("utf-8", "replace").rstrip().rpartition("\n\n")
    return text if last == _seal(text) else ""


def _seal(text: str) -> str:
    return f"<!-- fairseq-ext: {xxhash.xxh3_64_hexdigest(text.encode())} -->"
