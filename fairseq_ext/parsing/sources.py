"""Loads the parser that a data or model folder holds for new text."""

import random
from collections.abc import Sequence
from pathlib import Path

from fairseq_ext.errors import InputError
from fairseq_ext.storage import check_folder, read_json, write_json
from fairseq_ext.text.languages import canonical_code
from fairseq_ext.text.trees import TREES_FILE, Tree, TreeSource


class RandomTrees(TreeSource):
    """Draws a random tree for each sentence, the same one each time, as a control."""

    def parse(self, sentences: Sequence[list[str]]) -> list[Tree]:
        return list(map(self._draw, sentences))

    def save(self, folder: Path) -> None:
        write_json(folder / TREES_FILE, {"kind": "random", "files": []})

    @staticmethod
    def _draw(words: list[str]) -> Tree:
        rng = random.Random(" ".join(words))
        order = rng.sample(range(len(words)), len(words))
        heads = [0] * len(words)
        for placed, word in enumerate(order[1:], 1):
            heads[word] = order[rng.randrange(placed)] + 1
        return Tree(words, heads, ["dep" if head else "root" for head in heads])


def trained(folder: Path, lang: str) -> TreeSource:
    """Load a folder from `fairseq-ext parser train`, which must be for this language."""
    check_folder(folder, "parser")
    if (found := canonical_code(read_json(folder / TREES_FILE)["lang"])) != lang:
        raise InputError(f"{folder} is a parser for {found}, not {lang}")
    return load(folder)


def load(folder: Path, device: str | None = None) -> TreeSource:
    """Load a folder's parser, importing only the libraries that its kind needs."""
    match read_json(files(folder)[0]):
        case {"kind": "biaffine"}:
            from fairseq_ext.parsing.parser import Parser

            return Parser.load(folder, device)
        case {"kind": "stanza", "lang": str(lang), "files": list(names)}:
            from fairseq_ext.parsing.stanza_pipeline import StanzaPipeline

            return StanzaPipeline.load(folder, lang, names, device)
        case {"kind": "random"}:
            return RandomTrees()
    raise InputError(f"{folder / TREES_FILE} is damaged")


def files(folder: Path) -> list[Path]:
    """List the files that `load` reads."""
    if not (folder / TREES_FILE).is_file():
        raise InputError(
            f"{folder} has no parser for new text. Prepare it again with --parser or --stanza "
            "as well; `fairseq-ext parser train` can learn one from your CoNLL-U"
        )
    match read_json(folder / TREES_FILE):
        case {"files": list(names)} if all(Path(str(name)).name == name for name in names):
            return [folder / name for name in [TREES_FILE, *names]]
    raise InputError(f"{folder / TREES_FILE} is damaged")
