"""Parses our words with Stanza (Qi et al., 2020)."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import stanza
import torch

from fairseq_ext.compat.stanza import reading_old_checkpoints
from fairseq_ext.devices import torch_device
from fairseq_ext.errors import InputError, loading
from fairseq_ext.storage import write_json
from fairseq_ext.text.trees import TREES_FILE, Tree, TreeSource

_PROCESSORS = ["tokenize", "pos", "lemma", "depparse"]
# How Stanza's training scripts end the names of their files, and the settings that take each.
_TRAINED_FILES = {
    "tagger.pt": ["pos_model_path"],
    "parser.pt": ["depparse_model_path"],
    "lemmatizer.pt": ["lemma_model_path"],
    "pretrain.pt": ["pos_pretrain_path", "depparse_pretrain_path"],
    "forward_charlm.pt": ["pos_forward_charlm_path", "depparse_forward_charlm_path"],
    "backward_charlm.pt": ["pos_backward_charlm_path", "depparse_backward_charlm_path"],
}
_NO_RESOURCES = Path(__file__).with_name("no_resources.json")


class StanzaPipeline(TreeSource):
    def __init__(self, lang: str, files: dict[str, Path], device: str | None = None) -> None:
        """`files` has the file for each of Stanza's `…_path` settings."""
        self._lang, self._files = lang, files
        for setting in ("pos_model_path", "depparse_model_path"):
            _refuse_outside_encoder(files[setting])
        self._pipeline = _pipeline(
            lang,
            device=device,
            download_method=None,
            resources_filepath=str(_NO_RESOURCES),
            allow_unknown_language=True,
            lemma_use_identity="lemma_model_path" not in files,
            **{setting: str(path) for setting, path in files.items()},
        )

    @classmethod
    def find(cls, lang: str, folder: Path | None) -> Self:
        """Load Stanza's own model folder, a folder of trained files, or the published models."""
        if folder is None or (folder / "resources.json").is_file():
            place = {"dir": str(folder), "download_method": None} if folder else {}
            settings = _pipeline(lang, **place).config
            used = (name for name in settings if name.endswith("_path") and "tokenize" not in name)
            return cls(lang, {name: Path(settings[name]) for name in used})
        files: dict[str, Path] = {}
        for ending, names in _TRAINED_FILES.items():
            found = sorted(folder.rglob(f"*{ending}"))
            if len(found) > 1 or (not found and ending in ("tagger.pt", "parser.pt")):
                raise InputError(f"{folder} must hold one *{ending}, but holds {len(found)}")
            files |= {name: path for path in found for name in names}
        return cls(lang, files)

    @classmethod
    def load(cls, folder: Path, lang: str, names: list[str], device: str | None) -> Self:
        settings = {name.removeprefix("stanza.").removesuffix(".pt") for name in names}
        settings |= {"pos_model_path", "depparse_model_path"}
        return cls(lang, {key: folder / f"stanza.{key}.pt" for key in settings}, device)

    def save(self, folder: Path) -> None:
        copies = {f"stanza.{setting}.pt": path for setting, path in self._files.items()}
        for name, path in copies.items():
            shutil.copyfile(path, folder / name)
        write_json(folder / TREES_FILE, {"kind": "stanza", "lang": self._lang, "files": [*copies]})

    def parse(self, sentences: Sequence[list[str]]) -> list[Tree]:
        parsed = self._pipeline(list(sentences)).sentences if sentences else []
        return [
            Tree(words, [word.head for word in found.words], [word.deprel for word in found.words])
            for words, found in zip(sentences, parsed, strict=True)
        ]


def _refuse_outside_encoder(path: Path) -> None:
    """Refuse a model whose encoder Stanza would download. A model folder must be complete."""
    with loading(str(path)), reading_old_checkpoints():
        encoder = torch.load(path, "cpu", weights_only=True)["config"].get("bert_model")
    if encoder:
        raise InputError(
            f"{path} needs the encoder {encoder}; parse with it yourself, and give --conllu"
        )


def _pipeline(lang: str, device: str | None = None, **settings: Any) -> Any:
    with loading(f"Stanza's pipeline for {lang}"), reading_old_checkpoints():
        return stanza.Pipeline(
            lang,
            device=torch_device(device),
            processors=",".join(_PROCESSORS),
            tokenize_pretokenized=True,
            logging_level="ERROR",
            **settings,
        )
